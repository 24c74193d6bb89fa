package journal

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"sync"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
)

// backlog is how much narration may wait in its process, and again for its
// listeners.
const backlog = 1024

// Dropped takes the place of narration that a listener has missed.
type Dropped struct {
	Events int64 `json:"events"`
}

// Topic implements event.Fact.
func (Dropped) Topic() event.Topic { return "obs/dropped" }

// Narration passes through a short ring in a file of its own, and only while
// somebody listens. Each event takes the next number whether or not it is
// stored, so a gap counts what was dropped, wherever that happened.
func (j *Journal) openRing() (database, *bell, error) {
	db, err := j.aside("obs.db", "CREATE TABLE IF NOT EXISTS ring (n INTEGER PRIMARY KEY, event TEXT NOT NULL) STRICT")
	if err != nil {
		return database{}, nil, err
	}
	bell, err := openBell(j.dir, ".obs")
	if err != nil {
		return database{}, nil, errors.Join(err, db.close())
	}
	return db, bell, nil
}

// A narrator carries the narration of one process to the ring.
type narrator struct {
	mu      sync.Mutex
	waiting []event.Event
	dropped int64
	busy    bool // a goroutine is carrying, and owns db and bell
	idle    sync.WaitGroup

	db   database
	bell *bell
}

// say never waits: when too much is waiting, the oldest goes.
func (n *narrator) say(j *Journal, e event.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.waiting = append(n.waiting, e); len(n.waiting) > backlog {
		n.waiting, n.dropped = n.waiting[1:], n.dropped+1
	}
	if !n.busy {
		n.busy = true
		n.idle.Go(func() { n.carry(j) })
	}
}

func (n *narrator) carry(j *Journal) {
	for lost := int64(0); ; {
		n.mu.Lock()
		events, dropped := n.waiting, n.dropped+lost
		if n.waiting, n.dropped, n.busy = nil, dropped, events != nil; events == nil {
			n.mu.Unlock()
			return
		}
		n.dropped, lost = 0, 0
		n.mu.Unlock()
		if err := n.store(j, events, dropped); err != nil {
			lost = dropped + int64(len(events))
		}
	}
}

func (n *narrator) store(j *Journal, events []event.Event, dropped int64) (err error) {
	audience := j.lock(".audience")
	nobody, err := audience.TryLock()
	if audience.Close(); nobody || err != nil {
		return err
	}
	if n.bell == nil {
		if n.db, n.bell, err = j.openRing(); err != nil {
			return err
		}
	}
	defer n.bell.ring(0)
	return n.db.transact(func() error {
		last, err := n.db.number("SELECT coalesce(max(n), 0) + ? FROM ring", dropped)
		for i := 0; i < len(events) && err == nil; i++ {
			last++
			encoded, _ := json.Marshal(events[i]) // Its payload has been checked.
			err = n.db.exec("INSERT INTO ring VALUES (?, ?)", last, jsonText(encoded))
		}
		if err != nil {
			return err
		}
		return n.db.exec("DELETE FROM ring WHERE n <= ?", last-backlog)
	})
}

func (n *narrator) close() {
	if n.idle.Wait(); n.bell != nil {
		n.bell.file.Close()
		n.db.close()
	}
}

// A Listener hears the narration of every process, from its opening on.
type Listener struct {
	db       database
	bell     *bell
	audience *flock.Flock
	heard    int64
}

// Overhear returns a listener, which the caller has to close.
func (j *Journal) Overhear() (*Listener, error) {
	db, bell, err := j.openRing()
	if err != nil {
		return nil, err
	}
	l := &Listener{db: db, bell: bell, audience: j.lock(".audience")}
	l.heard, err = db.number("SELECT max(n) FROM ring")
	if err := errors.Join(err, l.audience.RLock()); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Events yields narration until ctx ends, with a Dropped in each gap.
func (l *Listener) Events(ctx context.Context) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		rung, stop := l.bell.listen()
		defer stop()
		for ctx.Err() == nil {
			events, err := l.news()
			for _, e := range events {
				if !yield(e, nil) {
					return
				}
			}
			if err != nil {
				yield(event.Event{}, err)
				return
			}
			select {
			case <-ctx.Done():
			case <-rung:
			}
		}
	}
}

func (l *Listener) news() (events []event.Event, err error) {
	err = l.db.each("SELECT n, event FROM ring WHERE n > ? ORDER BY n", func(row *sqlite3.Stmt) error {
		n := row.ColumnInt64(0)
		if gap := (Dropped{n - l.heard - 1}); gap.Events > 0 {
			events = append(events, stamp("", event.Runtime, event.NewMessage(gap.Topic(), "", gap)))
		}
		var e event.Event
		if err := json.Unmarshal(row.ColumnRawText(1), &e); err != nil {
			return err
		}
		events, l.heard = append(events, e), n
		return nil
	}, l.heard)
	return events, err
}

// Close ends the listening.
func (l *Listener) Close() error {
	return errors.Join(l.audience.Close(), l.bell.file.Close(), l.db.close())
}
