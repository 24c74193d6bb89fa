// Package bus is where messages enter the three planes, and where they are
// watched. Nothing enters unchecked, and the runtime stamps each sender.
package bus

import (
	"encoding/json"
	"errors"
	"fmt"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/policy"
)

// A Draft is a message as its sender wrote it.
type Draft struct {
	Topic   string          `json:"topic"`
	Payload json.RawMessage `json:"payload"`
	Key     string          `json:"key"`
}

// A DeniedError is a message that its sender has no grant for.
type DeniedError struct {
	Missing policy.Grant
}

func (e *DeniedError) Error() string {
	return fmt.Sprintf("publishing on %s needs the grant %s; %s, %s and obs/ need none", e.Missing.Value, e.Missing, event.Owner, event.Pain)
}

// Admit returns the message that d stands for, if grants allow it. An error is
// an *event.UsageError or a *DeniedError.
func (d Draft) Admit(from event.Sender, grants policy.Grants) (event.Message, error) {
	m, err := event.ParseMessage(from, d.Topic, d.Payload, d.Key)
	if err == nil && from != event.Human && !grants.MayPublish(m.Topic) {
		return event.Message{}, &DeniedError{policy.Grant{Kind: policy.Publish, Value: d.Topic}}
	}
	return m, err
}

// Publish admits d and sends it in thread. A human needs no grants. cause is
// the mail that the sender is handling, if any.
func Publish(thread *journal.Thread, grants policy.Grants, cause event.ID, d Draft) (journal.Sent, error) {
	m, err := d.Admit(thread.Sender(), grants)
	if err != nil {
		return journal.Sent{}, err
	}
	m.Cause = cause
	return thread.Send(m)
}

// Refused reports whether err is the sender's fault, and not pawl's.
func Refused(err error) bool {
	return errors.As(err, new(*event.UsageError)) || errors.As(err, new(*DeniedError))
}

// Signals returns the signals after an event that the role in thread should
// see at its next step: those of its run, those that a human sent to no run in
// particular, and those that grants subscribe it to, but never its own. If after
// is zero, they are those since the run began.
func Signals(thread *journal.Thread, grants policy.Grants, after event.ID) (signals []event.Event, _ error) {
	j, own := thread.Journal(), thread.Past()
	if after == 0 {
		first, err := j.First(journal.Query{Run: own.Run})
		if err != nil {
			return nil, err
		}
		after = first.ID
	}
	for e, err := range j.Events(journal.Query{Topics: []event.Filter{"signal/#"}, After: after}) {
		if err != nil {
			return nil, err
		}
		wanted := e.Correlation == "" && e.Sender == event.Human || e.Topic.In(grants.Filters(policy.Subscribe))
		if e.Correlation == own.Run {
			wanted = e.Sender != own.Sender
		}
		if wanted {
			signals = append(signals, e)
		}
	}
	return signals, nil
}
