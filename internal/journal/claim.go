package journal

import (
	"errors"
	"fmt"
	"sync"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
)

var (
	// ErrClaimed means that a live process holds the run.
	ErrClaimed = errors.New("another process is driving this run")
	// ErrFenced means that the run has been claimed again since this claim.
	ErrFenced = errors.New("another process has taken over this run")
)

// A Run is a row of the journal's index of runs.
type Run struct {
	ID        event.RunID
	Workspace string
}

// Runs lists every run, newest first.
func (j *Journal) Runs() (runs []Run, err error) {
	err = j.read("SELECT id, workspace FROM runs ORDER BY seq DESC", func(row *sqlite3.Stmt) error {
		runs = append(runs, Run{event.RunID(row.ColumnText(0)), row.ColumnText(1)})
		return nil
	})
	return runs, err
}

// A Claim is the right to drive one run. It ends with Release or the process.
type Claim struct {
	Run
	journal *Journal
	lock    *flock.Flock
	epoch   int64

	mu       sync.Mutex
	observer func(event.Event)
}

// Begin creates and claims a run whose first fact is first, and leases the
// given paths to it, all or nothing. If the ID is taken, a number is added.
func (j *Journal) Begin(run Run, first event.Fact, leases ...string) (*Claim, error) {
	c := &Claim{Run: run, journal: j, epoch: 1}
	opening := c.Thread(event.Human)
	opening.Stage(first)
	if opening.err != nil {
		return nil, opening.err
	}
	err := j.write(func(db database) error {
		c.Release() // of an attempt that was rolled back
		if err := c.register(db, run.ID); err != nil {
			return err
		}
		for _, path := range leases {
			if err := c.lease(db, path); err != nil {
				return err
			}
		}
		opening.events[0].Correlation = c.ID
		return appendChain(db, 0, opening.events)
	})
	if err != nil {
		c.Release()
		return nil, err
	}
	return c, nil
}

// register inserts c's run under the first free ID, and locks it.
func (c *Claim) register(db database, id event.RunID) error {
	c.ID = id
	for n := 2; ; n++ {
		if err := db.exec("INSERT OR IGNORE INTO runs (id, workspace, epoch) VALUES (?, ?, ?)", c.ID, c.Workspace, c.epoch); err != nil {
			return err
		}
		if db.conn.Changes() == 1 {
			return c.take()
		}
		c.ID = event.RunID(fmt.Sprintf("%s-%d", id, n))
	}
}

// take locks c's run, or fails with ErrClaimed.
func (c *Claim) take() error {
	c.lock = c.journal.lock(string(c.ID))
	return acquire(c.lock, ErrClaimed)
}

// Claim takes over a run that no process holds. Its leases start afresh.
func (j *Journal) Claim(run Run) (*Claim, error) {
	if j.liveElsewhere(run.ID) {
		return nil, ErrClaimed
	}
	c := &Claim{Run: run, journal: j}
	if err := c.take(); err != nil {
		return nil, err
	}
	err := j.write(func(db database) (err error) {
		if c.epoch, err = db.number("UPDATE runs SET epoch = epoch + 1 WHERE id = ? RETURNING epoch", run.ID); err != nil {
			return err
		}
		if c.epoch == 0 {
			return fmt.Errorf("there is no run %s", run.ID)
		}
		return db.exec("DELETE FROM leases WHERE run = ?", run.ID)
	})
	if err != nil {
		c.Release()
		return nil, err
	}
	return c, nil
}

// Claimed reports whether a live process holds the run, or it is a live Remote.
func (j *Journal) Claimed(run event.RunID) bool { return j.locked(run) || j.liveElsewhere(run) }

// liveElsewhere reports whether another machine is driving the run.
func (j *Journal) liveElsewhere(run event.RunID) bool {
	remote, _ := j.Remote(run) // The caller's next read meets the same fault.
	return remote.Live
}

// Thread returns a thread that writes for as long as c is the run's newest claim.
func (c *Claim) Thread(sender event.Sender) *Thread {
	return &Thread{journal: c.journal, run: c.ID, sender: sender, claim: c}
}

// Observe has observer called with each event that c's threads commit, one at
// a time.
func (c *Claim) Observe(observer func(event.Event)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.observer = observer
}

// notify passes committed events to the observer. c may be nil.
func (c *Claim) notify(events []event.Event) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := 0; i < len(events) && c.observer != nil; i++ {
		c.observer(events[i])
	}
}

// checkEpoch fails with ErrFenced if the run has been claimed again. A nil claim,
// that of a thread from outside the run, always passes.
func (c *Claim) checkEpoch(db database) error {
	if c == nil {
		return nil
	}
	epoch, err := db.number("SELECT epoch FROM runs WHERE id = ?", c.ID)
	if err == nil && epoch != c.epoch {
		return ErrFenced
	}
	return err
}

// Release ends the claim, and with it the run's leases.
func (c *Claim) Release() {
	if c.lock != nil {
		c.lock.Close()
	}
}
