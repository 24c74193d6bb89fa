// Package event defines what pawl writes in its journal: the envelope, its
// topics and IDs, and the errors that decide an exit code.
package event

import (
	"encoding/json"
	"fmt"
	"time"
)

// An ID orders events within one journal. Zero means no event.
type ID int64

// A RunID names a run, such as "round-half-up-20270102T171500Z".
type RunID string

// A Sender is who an event is from. The runtime stamps it; no payload can.
type Sender string

// The senders that are not roles.
const (
	Runtime Sender = "pawl"
	Human   Sender = "human"
)

// A Topic is a path whose first segment is a delivery contract. Only the
// runtime writes under "fact/", and only facts move a run.
type Topic string

// An Event is one row of the journal.
type Event struct {
	ID     ID        `json:"id"`
	Topic  Topic     `json:"topic"`
	Sender Sender    `json:"sender"`
	At     time.Time `json:"at"`
	// Cause is the event that led to this one.
	Cause ID `json:"cause"`
	// Correlation is the run that this event belongs to.
	Correlation RunID           `json:"correlation"`
	Payload     json.RawMessage `json:"payload"`
}

// A Fact is a payload that knows its topic. Its JSON form is a stored format.
type Fact interface {
	Topic() Topic
}

// Decode returns the fact that e carries.
func Decode[F Fact](e Event) (F, error) {
	var fact F
	if err := json.Unmarshal(e.Payload, &fact); err != nil {
		return fact, fmt.Errorf("event %d (%s) is damaged: %w", e.ID, e.Topic, err)
	}
	return fact, nil
}

// A Reader decodes the facts of a fixed set of types and passes over the rest.
type Reader map[Topic]func(Event) (Fact, error)

// Reads adds the fact type F to r.
func Reads[F Fact](r Reader) {
	var zero F
	r[zero.Topic()] = func(e Event) (Fact, error) { return Decode[F](e) }
}

// Read returns the fact in e, or nil if r does not know its topic.
func (r Reader) Read(e Event) (Fact, error) {
	decode, ok := r[e.Topic]
	if !ok {
		return nil, nil
	}
	return decode(e)
}
