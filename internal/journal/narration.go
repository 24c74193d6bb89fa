package journal

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"pawl/internal/event"
)

// backlog is how many events of narration may wait to be stored, and how many the
// ring keeps.
const backlog = 1024

// Dropped takes the place of narration that a listener has missed.
type Dropped struct {
	Events int64 `json:"events"`
}

// Topic implements event.Fact.
func (Dropped) Topic() event.Topic { return "obs/dropped" }

// openRing opens the file through which narration passes, and its bell. Narration
// is the events of the obs plane: live progress that is no part of the record.
//
// The file keeps only the last few, and is written only while somebody listens.
// Each event takes the next number whether or not it is stored, so a gap counts
// what was dropped, wherever that happened.
func (j *Journal) openRing() (database, *bell, error) {
	db, err := j.openSideDatabase("obs.db", "CREATE TABLE IF NOT EXISTS ring (n INTEGER PRIMARY KEY, event TEXT NOT NULL) STRICT")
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
	n.waiting = append(n.waiting, e)
	if len(n.waiting) > backlog {
		n.waiting, n.dropped = n.waiting[1:], n.dropped+1
	}
	if !n.busy {
		n.busy = true
		n.idle.Go(func() { n.carry(j) })
	}
}

// carry stores what is waiting, until nothing is.
func (n *narrator) carry(j *Journal) {
	var unstored int64
	for {
		events, dropped := n.take(unstored)
		if events == nil {
			return
		}
		unstored = 0
		if err := n.store(j, events, dropped); err != nil {
			unstored = dropped + int64(len(events))
		}
	}
}

// take returns what is waiting and how much was dropped before it, which includes
// what the last store failed on. If nothing waits, the carrier's turn is over and
// the count is left for the next.
func (n *narrator) take(unstored int64) (events []event.Event, dropped int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.dropped += unstored
	if n.waiting == nil {
		n.busy = false
		return nil, 0
	}
	events, dropped = n.waiting, n.dropped
	n.waiting, n.dropped = nil, 0
	return events, dropped
}

// store writes events to the ring, after a gap for those that were dropped. Each
// Listener shares the audience lock, so if that can be taken nobody listens.
func (n *narrator) store(j *Journal, events []event.Event, dropped int64) (err error) {
	audience := j.lock(".audience")
	nobody, err := audience.TryLock()
	audience.Close()
	if nobody || err != nil {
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
	n.idle.Wait()
	if n.bell != nil {
		n.bell.file.Close()
		n.db.close()
	}
}

// narrate passes on the messages that are narration, and returns the rest.
func (j *Journal) narrate(run event.RunID, sender event.Sender, messages []event.Message) []event.Message {
	return slices.DeleteFunc(messages, func(m event.Message) bool {
		if m.Topic.Plane() == event.Obs {
			j.narrator.say(j, newEvent(run, sender, m))
		}
		return m.Topic.Plane() == event.Obs
	})
}
