package journal

import (
	"context"
	"errors"
	"slices"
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
	passed  map[slot]event.ID // runs ahead of the table, over mail that is for others
}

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

func (m Mailbox) wants(e event.Event) bool {
	return e.ID > m.Since || e.Topic.Plane() == event.In && !event.Filter("in/human/#").Match(e.Topic)
}

// A Delivery is one message on its way to one mailbox.
type Delivery struct {
	Mail    event.Event  `json:"mail"`
	Mailbox event.Sender `json:"mailbox"`
	// Attempts counts those begun, the present one included.
	Attempts int    `json:"attempts"`
	Reason   string `json:"reason"` // why the last one failed
	Link     Link   `json:"-"`
}

// OpenPost takes the post, or fails with ErrDispatching.
func (j *Journal) OpenPost() (*Post, error) {
	p := &Post{j, j.lock(".post"), map[slot]event.ID{}}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if _, err := p.lock.TryLockContext(ctx, time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrDispatching
	} else if err != nil {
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
		if again = time.UnixMicro(row.ColumnInt64(10)); !again.After(now) {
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
		return d.save(db, "taken", 0)
	})
}

// next looks through one page of a lane for a message that the mailbox has not had.
func (p *Post) next(box Mailbox, at slot) (d *Delivery, more bool, err error) {
	passed, known := p.passed[at]
	if !known {
		if err := p.journal.read("SELECT passed FROM mailboxes WHERE name = ? AND lane = ?", func(row *sqlite3.Stmt) error {
			passed = event.ID(row.ColumnInt64(0))
			return nil
		}, at.mailbox, string(at.lane)); err != nil {
			return nil, false, err
		}
	}
	rows := 0
	err = p.journal.read(selectEvents+"WHERE lane = ? AND lane != '' AND id > ? ORDER BY id", func(row *sqlite3.Stmt) error {
		if passed = event.ID(row.ColumnInt64(0)); event.Topic(row.ColumnRawText(1)).In(box.Topics) {
			if e := scan(row); box.wants(e) {
				d = &Delivery{Mail: e, Mailbox: box.Name}
			}
		}
		if rows++; d != nil || rows == pageRows {
			return errPageFull
		}
		return nil
	}, string(at.lane), passed)
	if p.passed[at] = passed; errors.Is(err, errPageFull) {
		return d, true, nil
	}
	return nil, false, err
}

const selectDeliveries = "SELECT id, topic, sender, at, cause, run, payload, mailbox, attempts, reason, due FROM deliveries d CROSS JOIN events ON id = mail "

func scanDelivery(row *sqlite3.Stmt) Delivery {
	return Delivery{Mail: scan(row), Mailbox: event.Sender(row.ColumnText(7)), Attempts: row.ColumnInt(8), Reason: row.ColumnText(9)}
}

func (d Delivery) save(db database, state string, due int64) error {
	return db.exec("INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?, ?, ?, ?, ?)",
		d.Mailbox, d.Mail.ID, string(d.Mail.Topic.Plane()), state, int64(d.Attempts), due, d.Reason)
}

// note records what became of d, as fact/mail/VERB.
func (d Delivery) note(db database, by event.Sender, verb event.Topic) error {
	m := event.NewMessage("fact/mail/"+verb, "", struct {
		Mailbox  event.Sender `json:"mailbox"`
		Attempts int          `json:"attempts"`
		Reason   string       `json:"reason,omitempty"`
	}{d.Mailbox, d.Attempts, d.Reason})
	return d.lead(db, by, []event.Message{m})
}

// lead sends messages that d has led to.
func (d Delivery) lead(db database, from event.Sender, messages []event.Message) error {
	for _, m := range messages {
		m.Cause = d.Mail.ID
		if _, err := db.send("", from, m); err != nil {
			return err
		}
	}
	return nil
}

// Acknowledge ends d, and sends the mailbox's replies in the same commit.
func (p *Post) Acknowledge(d Delivery, replies []event.Message) error {
	replies, d.Reason = p.journal.narrate("", d.Mailbox, slices.Clone(replies)), ""
	return p.journal.write(func(db database) error {
		if err := db.exec("DELETE FROM deliveries WHERE mailbox = ? AND mail = ?", d.Mailbox, d.Mail.ID); err != nil {
			return err
		}
		if err := d.note(db, event.Runtime, "handled"); err != nil {
			return err
		}
		return d.lead(db, d.Mailbox, replies)
	})
}

// Return puts d back as if its attempt had not begun.
func (p *Post) Return(d Delivery) error {
	d.Attempts--
	return p.journal.write(func(db database) error { return d.save(db, "waiting", 0) })
}

// Postpone ends a failed attempt, and has the next one wait until due.
func (p *Post) Postpone(d Delivery, due time.Time) error {
	return p.journal.write(func(db database) error {
		if err := d.save(db, "waiting", due.UnixMicro()); err != nil {
			return err
		}
		return d.note(db, event.Runtime, "failed")
	})
}

// Park keeps d until a human retries it, and sends the alarms in the same commit.
func (p *Post) Park(d Delivery, alarms ...event.Message) error {
	return p.journal.write(func(db database) error {
		if err := d.save(db, "parked", 0); err != nil {
			return err
		}
		if err := d.note(db, event.Runtime, "parked"); err != nil {
			return err
		}
		return d.lead(db, event.Runtime, alarms)
	})
}

// Parked lists the deliveries that wait for a human, oldest first.
func (j *Journal) Parked() (parked []Delivery, err error) {
	err = j.read(selectDeliveries+"WHERE state = 'parked' ORDER BY mail, mailbox", func(row *sqlite3.Stmt) error {
		parked = append(parked, scanDelivery(row))
		return nil
	})
	return parked, err
}

// Retry gives the parked deliveries of one message to one mailbox a fresh start,
// and returns how many there were. A zero argument stands for all.
func (j *Journal) Retry(mail event.ID, mailbox event.Sender) (int, error) {
	var retried []Delivery
	err := j.write(func(db database) error {
		retried = nil
		if err := db.each(`UPDATE deliveries SET state = 'waiting', attempts = 0
			WHERE state = 'parked' AND ? IN (0, mail) AND ? IN ('', mailbox) RETURNING mail, mailbox`, func(row *sqlite3.Stmt) error {
			retried = append(retried, Delivery{Mail: event.Event{ID: event.ID(row.ColumnInt64(0))}, Mailbox: event.Sender(row.ColumnText(1))})
			return nil
		}, mail, mailbox); err != nil {
			return err
		}
		for _, d := range retried {
			// It starts a new chain, since a human has looked at the old one.
			if err := db.exec("DELETE FROM links WHERE mail = ?", d.Mail.ID); err != nil {
				return err
			}
			if err := d.note(db, event.Human, "retried"); err != nil {
				return err
			}
			db.news.mail = true
		}
		return nil
	})
	return len(retried), err
}
