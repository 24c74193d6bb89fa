package engine

import (
	"errors"
	"time"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/rundir"
	"pawl/internal/workspace"
)

// A Collection is what Collect freed and kept.
type Collection struct {
	Removed    []event.RunID `json:"removed"`
	Unfinished int           `json:"unfinished"` // runs that were old enough, and can still be resumed
	Freed      int64         `json:"freed"`      // bytes of the journal
}

// Collect deletes the finished runs that ended more than age ago, with their
// snapshots, and all that pawl remembers only to save time.
func (e *Engine) Collect(age time.Duration, dry bool) (c Collection, err error) {
	runs, err := e.Journal.Runs()
	if err != nil {
		return c, err
	}
	before, err := e.Journal.Size()
	if err != nil {
		return c, err
	}
	c.Removed = []event.RunID{}
	for _, run := range runs {
		record, err := rundir.Load(e.Journal, run)
		switch {
		case err != nil:
			return c, err
		case time.Since(record.Touched) < age:
		case !record.Finished():
			c.Unfinished++
		case dry:
			c.Removed = append(c.Removed, run.ID)
		default:
			if err := e.forget(record); err == nil {
				c.Removed = append(c.Removed, run.ID)
			} else if !errors.Is(err, journal.ErrClaimed) {
				return c, err
			}
		}
	}
	if dry {
		return c, nil
	}
	if err := errors.Join(gate.Discard(gate.MemoDir(e.Places)), e.Journal.Compact()); err != nil {
		return c, err
	}
	after, err := e.Journal.Size()
	c.Freed = max(before-after, 0)
	return c, err
}

func (e *Engine) forget(record *rundir.Record) error {
	claim, err := e.Journal.Claim(record.Run)
	if err != nil {
		return err
	}
	if err := errors.Join(gate.Discard(record.Dir()), gate.Sweep(e.Places, record.ID), workspace.DiscardCopy(e.Places, record.ID)); err != nil {
		claim.Release()
		return err
	}
	return claim.Forget()
}
