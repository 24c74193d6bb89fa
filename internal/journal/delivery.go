package journal

import (
	"slices"
	"time"

	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
)

// A Delivery is one message on its way to one mailbox.
type Delivery struct {
	Mail    event.Event  `json:"mail"`
	Mailbox event.Sender `json:"mailbox"`
	// Attempts counts those begun, the present one included.
	Attempts int    `json:"attempts"`
	Reason   string `json:"reason"` // why the last one failed
	Link     Link   `json:"-"`
}

// A deliveryState is how a row of the deliveries table stands. One that has been
// acknowledged has no row.
type deliveryState string

const (
	stateTaken   deliveryState = "taken"   // an attempt is under way
	stateWaiting deliveryState = "waiting" // for its next attempt
	stateParked  deliveryState = "parked"  // until a human retries it
)

const selectDeliveries = "SELECT id, topic, sender, at, cause, run, payload, mailbox, attempts, reason, due FROM deliveries d CROSS JOIN events ON id = mail "

func scanDelivery(row *sqlite3.Stmt) Delivery {
	return Delivery{Mail: scan(row), Mailbox: event.Sender(row.ColumnText(7)), Attempts: row.ColumnInt(8), Reason: row.ColumnText(9)}
}

func (d Delivery) save(db database, state deliveryState, due int64) error {
	return db.exec("INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?, ?, ?, ?, ?)",
		d.Mailbox, d.Mail.ID, string(d.Mail.Topic.Plane()), string(state), int64(d.Attempts), due, d.Reason)
}

// recordOutcome records what became of d, as fact/mail/VERB.
func (d Delivery) recordOutcome(db database, by event.Sender, verb event.Topic) error {
	m := event.NewMessage("fact/mail/"+verb, "", struct {
		Mailbox  event.Sender `json:"mailbox"`
		Attempts int          `json:"attempts"`
		Reason   string       `json:"reason,omitempty"`
	}{d.Mailbox, d.Attempts, d.Reason})
	return d.sendCaused(db, by, []event.Message{m})
}

// sendCaused sends messages that d has led to.
func (d Delivery) sendCaused(db database, from event.Sender, messages []event.Message) error {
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
		if err := d.recordOutcome(db, event.Runtime, "handled"); err != nil {
			return err
		}
		return d.sendCaused(db, d.Mailbox, replies)
	})
}

// Return puts d back as if its attempt had not begun.
func (p *Post) Return(d Delivery) error {
	d.Attempts--
	return p.journal.write(func(db database) error { return d.save(db, stateWaiting, 0) })
}

// Postpone ends a failed attempt, and has the next one wait until due.
func (p *Post) Postpone(d Delivery, due time.Time) error {
	return p.journal.write(func(db database) error {
		if err := d.save(db, stateWaiting, due.UnixMicro()); err != nil {
			return err
		}
		return d.recordOutcome(db, event.Runtime, "failed")
	})
}

// Park keeps d until a human retries it, and sends the alarms in the same commit.
func (p *Post) Park(d Delivery, alarms ...event.Message) error {
	return p.journal.write(func(db database) error {
		if err := d.save(db, stateParked, 0); err != nil {
			return err
		}
		if err := d.recordOutcome(db, event.Runtime, "parked"); err != nil {
			return err
		}
		return d.sendCaused(db, event.Runtime, alarms)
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
			if err := d.recordOutcome(db, event.Human, "retried"); err != nil {
				return err
			}
			db.news.mail = true
		}
		return nil
	})
	return len(retried), err
}
