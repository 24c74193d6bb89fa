package journal

import (
	"errors"
	"time"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
)

// ErrDispatching means that a live process holds the post.
var ErrDispatching = errors.New("another `pawl serve` is dispatching, and will handle the mail")

// A Post is the right to hand out mail, which one process has at a time. It is
// a file lock: what a dead process had taken is due again at once.
type Post struct {
	journal *Journal
	lock    *flock.Flock
	// passed is the last event that each mailbox has looked at. It can be ahead of
	// the mailboxes table, since passing over mail for others is not worth a commit.
	passed map[slot]event.ID
}

// A slot is one mailbox in one lane.
type slot struct {
	mailbox event.Sender
	lane    event.Plane
}

// A Mailbox is a name, and the mail and signals that go to it.
type Mailbox struct {
	Name   event.Sender
	Topics []event.Filter
	// Since spares a new mailbox old news: up to this event it gets no signal
	// and no mail for a human. Other mail waits for it however long.
	Since event.ID
}

// wants applies Since to an event that matches the mailbox's topics.
func (m Mailbox) wants(e event.Event) bool {
	return e.ID > m.Since || e.Topic.Plane() == event.In && !event.Filter("in/human/#").Match(e.Topic)
}

// OpenPost takes the post, or fails with ErrDispatching.
func (j *Journal) OpenPost() (*Post, error) {
	p := &Post{j, j.lock(".post"), map[slot]event.ID{}}
	if err := acquire(p.lock, ErrDispatching); err != nil {
		return nil, err
	}
	if err := j.write(func(db database) error {
		return db.exec("UPDATE deliveries SET state = 'waiting', due = 0, reason = 'pawl ended while it was being handled' WHERE state = 'taken'")
	}); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Close gives up the post.
func (p *Post) Close() error { return p.lock.Close() }

// Take begins an attempt at the mailbox's next message in a lane. If there is
// none, it says when to ask again: at once if it has not looked at all that has
// come, later if a redelivery waits, or else never. It is for one goroutine.
func (p *Post) Take(box Mailbox, lane event.Plane, now time.Time) (d *Delivery, again time.Time, err error) {
	at := slot{box.Name, lane}
	err = p.journal.read(selectDeliveries+"WHERE state = 'waiting' AND mailbox = ? AND d.lane = ? ORDER BY due, mail LIMIT 1", func(row *sqlite3.Stmt) error {
		again = time.UnixMicro(row.ColumnInt64(10))
		if !again.After(now) {
			d = new(scanDelivery(row))
		}
		return nil
	}, box.Name, string(lane))
	more := false
	if err == nil && d == nil {
		d, more, err = p.next(box, at)
	}
	if err != nil || d == nil && !more {
		return nil, again, err
	}
	if d != nil {
		d.Attempts++
	}
	return d, now, p.journal.write(func(db database) (err error) {
		if err := db.exec("INSERT INTO mailboxes VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET passed = max(passed, ?3)", box.Name, string(lane), p.passed[at]); err != nil || d == nil {
			return err
		}
		if d.Link, err = db.link(d.Mail.ID); err != nil {
			return err
		}
		return d.save(db, stateTaken, 0)
	})
}

// next looks through one page of a lane for a message that the mailbox has not had.
func (p *Post) next(box Mailbox, at slot) (d *Delivery, more bool, err error) {
	passed, known := p.passed[at]
	if !known {
		stored, err := p.journal.number("SELECT passed FROM mailboxes WHERE name = ? AND lane = ?", at.mailbox, string(at.lane))
		if err != nil {
			return nil, false, err
		}
		passed = event.ID(stored)
	}
	rows := 0
	err = p.journal.read(selectEvents+"WHERE lane = ? AND lane != '' AND id > ? ORDER BY id", func(row *sqlite3.Stmt) error {
		passed = event.ID(row.ColumnInt64(0))
		if event.Topic(row.ColumnRawText(1)).In(box.Topics) {
			if e := scan(row); box.wants(e) {
				d = &Delivery{Mail: e, Mailbox: box.Name}
			}
		}
		rows++
		if d != nil || rows == pageRows {
			return errPageFull
		}
		return nil
	}, string(at.lane), passed)
	p.passed[at] = passed
	if errors.Is(err, errPageFull) {
		return d, true, nil
	}
	return nil, false, err
}
