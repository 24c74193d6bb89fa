package journal

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"pawl/internal/event"
)

// A Thread appends one sender's events, each caused by the one before. Facts
// can be staged, to share the commit that has to precede the next effect. After
// one failed commit every later one fails, so a thread never has a gap. It is
// safe for concurrent use.
type Thread struct {
	journal *Journal
	run     event.RunID
	sender  event.Sender
	claim   *Claim // nil for a message from outside the run

	mu     sync.Mutex
	last   event.ID
	events []event.Event
	blobs  []blob
	weight int64 // of blobs
	err    error
}

// Thread returns a thread for messages from a process that does not hold the
// run, which may be empty.
func (j *Journal) Thread(run event.RunID, sender event.Sender) *Thread {
	return &Thread{journal: j, run: run, sender: sender}
}

// Fork returns a thread of another sender, caused by t's last committed event.
func (t *Thread) Fork(sender event.Sender) *Thread {
	t.mu.Lock()
	defer t.mu.Unlock()
	return &Thread{journal: t.journal, run: t.run, sender: sender, claim: t.claim, last: t.last}
}

// Journal returns the journal that t writes to.
func (t *Thread) Journal() *Journal { return t.journal }

// Past selects what t's sender has recorded in its run, in any process.
func (t *Thread) Past() Query { return Query{Run: t.run, Sender: t.sender} }

// Stage adds facts to the next commit.
func (t *Thread) Stage(facts ...event.Fact) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, fact := range facts {
		payload, err := json.Marshal(fact)
		if err != nil && t.err == nil {
			t.err = fmt.Errorf("encode %s: %w", fact.Topic(), err)
		}
		t.events = append(t.events, newEvent(t.run, t.sender, event.Message{Topic: fact.Topic(), Payload: payload}))
	}
}

func newEvent(run event.RunID, sender event.Sender, m event.Message) event.Event {
	return event.Event{
		Topic: m.Topic, Sender: sender, At: time.UnixMicro(time.Now().UnixMicro()).UTC(), Cause: m.Cause, Correlation: run, Payload: m.Payload,
	}
}

// Record commits what is staged, and then facts, all or none.
func (t *Thread) Record(facts ...event.Fact) error {
	t.Stage(facts...)
	_, err := t.send(nil)
	return err
}

func (t *Thread) send(messages []event.Message) (Sent, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	events := t.events
	t.events = nil
	return t.commit(events, messages)
}

// commit writes every staged blob, events, and messages unless the first is a
// duplicate.
func (t *Thread) commit(staged []event.Event, messages []event.Message) (first Sent, _ error) {
	blobs, events := t.blobs, staged
	t.blobs, t.weight = nil, 0
	if t.err != nil || len(staged)+len(messages)+len(blobs) == 0 {
		return Sent{}, t.err
	}
	t.err = t.journal.write(func(db database) error {
		if err := t.claim.checkEpoch(db); err != nil {
			return err
		}
		for _, b := range blobs {
			if err := b.store(db, t.run); err != nil {
				return err
			}
		}
		if err := appendChain(db, t.last, staged); err != nil {
			return err
		}
		events = staged
		for i, m := range messages {
			sent, err := db.send(t.run, t.sender, m)
			if i == 0 {
				first = sent
			}
			if err != nil || first.Duplicate {
				return err
			}
			if !sent.Duplicate {
				events = append(events, sent.Event)
			}
		}
		return nil
	})
	if t.err == nil {
		t.err = t.journal.tellMirror(t.run, events)
	}
	if t.err != nil || len(events) == 0 {
		return first, t.err
	}
	t.last = events[len(events)-1].ID
	t.claim.notify(events)
	return first, nil
}

// appendChain appends events as a chain that starts at cause, and fills in their IDs.
func appendChain(db database, cause event.ID, events []event.Event) error {
	for i := range events {
		events[i].Cause = cause
		if err := db.append(&events[i], ""); err != nil {
			return err
		}
		cause = events[i].ID
	}
	return nil
}

func (d database) append(e *event.Event, key string) error { return d.put(e, 0, key) }

// put stores e under id, or under the next ID if that is zero.
func (d database) put(e *event.Event, id event.ID, key string) error {
	lane := laneOf(e.Topic)
	if err := d.exec("INSERT INTO events (id, topic, sender, at, cause, run, lane, key, payload) VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?)",
		id, string(e.Topic), e.Sender, e.At.UnixMicro(), e.Cause, e.Correlation, lane, key, jsonText(e.Payload)); err != nil {
		return err
	}
	e.ID = event.ID(d.conn.LastInsertRowID())
	*d.news = news{last: e.ID, mail: d.news.mail || lane != ""}
	return nil
}

// Sender returns who t's events are from.
func (t *Thread) Sender() event.Sender { return t.sender }
