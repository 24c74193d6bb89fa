package journal

import (
	"cmp"

	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
)

// A Sent is the event that a message became.
type Sent struct {
	event.Event
	// Duplicate means that the key had been used, and the event is the earlier one.
	Duplicate bool
}

// Send commits what is staged, and then m. The others share that commit, unless
// m is a duplicate. Narration has no ID, and commits nothing. Send trusts its
// caller: a message from outside has to pass event.ParseMessage first.
func (t *Thread) Send(m event.Message, others ...event.Message) (Sent, error) {
	durable := t.journal.narrate(t.run, t.sender, append([]event.Message{m}, others...))
	if len(durable) == 0 {
		return Sent{Event: newEvent(t.run, t.sender, m)}, nil
	}
	return t.send(durable)
}

// send appends m unless its key has been used, and links it into the chain of its
// cause.
func (d database) send(run event.RunID, sender event.Sender, m event.Message) (sent Sent, err error) {
	if m.Key != "" {
		if err := d.each(selectEvents+"WHERE topic = ? AND key = ? AND key != ''", func(row *sqlite3.Stmt) error {
			sent = Sent{scan(row), true}
			return nil
		}, string(m.Topic), m.Key); err != nil || sent.Duplicate {
			return sent, err
		}
	}
	sent.Event = newEvent(run, sender, m)
	if err := d.append(&sent.Event, m.Key); err != nil || m.Cause == 0 || m.Topic.Plane() == event.Facts {
		return sent, err
	}
	parent, err := d.link(m.Cause)
	if err != nil {
		return sent, err
	}
	return sent, d.exec("INSERT INTO links SELECT ?1, ?2, ?3, coalesce(max(nth), 0) + 1 FROM links WHERE root = ?2",
		sent.ID, cmp.Or(parent.Root, m.Cause), int64(parent.Hops+1))
}

// A Link is a message's place in the chain of all that one message has led to.
// It is zero for a message that starts a chain.
type Link struct {
	Root event.ID
	Hops int // from the root
	Nth  int // among all of the chain
}

func (d database) link(mail event.ID) (link Link, err error) {
	err = d.each("SELECT root, hops, nth FROM links WHERE mail = ?", func(row *sqlite3.Stmt) error {
		link = Link{event.ID(row.ColumnInt64(0)), row.ColumnInt(1), row.ColumnInt(2)}
		return nil
	}, mail)
	return link, err
}
