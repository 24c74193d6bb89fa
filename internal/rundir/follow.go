package rundir

import (
	"context"
	"iter"
	"time"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/journal"
)

// patience is how long a run may be without a process before it counts as
// interrupted. A detached one is so for a moment.
const patience = time.Second

// Events yields the run's events after one, as they come, until it has ended or
// has lost its process.
func (r *Record) Events(ctx context.Context, after event.ID) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		rung, stop := r.journal.Listen()
		defer stop()
		ended := r.Ended != nil
		for orphaned := false; ; {
			for e, err := range r.journal.Events(journal.Query{Run: r.ID, After: after}) {
				if !yield(e, err) || err != nil {
					return
				}
				after = e.ID
				switch e.Topic {
				case delivery.Ended{}.Topic():
					ended = true
				case delivery.Resumed{}.Topic():
					ended = false
				}
			}
			if ended || orphaned {
				return
			}
			claimed := r.journal.Claimed(r.ID)
			select {
			case <-ctx.Done():
				yield(event.Event{}, ctx.Err())
				return
			case <-rung:
			case <-time.After(patience):
				orphaned = !claimed && !r.journal.Claimed(r.ID)
			}
		}
	}
}

// Follow keeps r up to date until Events ends. It passes on every line of the
// ledger, and each new event.
func (r *Record) Follow(ctx context.Context, entered func(Entry), committed func(event.Event)) error {
	told := 0
	tell := func() {
		for ; told < len(r.Ledger); told++ {
			entered(r.Ledger[told])
		}
	}
	tell()
	for e, err := range r.Events(ctx, r.last) {
		if err == nil && facts()[e.Topic] != nil {
			err = r.Refresh()
		}
		if err != nil {
			return err
		}
		committed(e)
		tell()
	}
	return nil
}
