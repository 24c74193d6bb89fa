// Package rundir reads a run from the journal, and renders its directory.
//
// The directory is a projection: nothing is ever read back from it, and any
// process can make it again.
package rundir

import (
	"errors"
	"path/filepath"
	"sync"
	"time"

	"pawl/internal/delivery"
	"pawl/internal/design"
	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// A Record is a run as far as it has been read.
type Record struct {
	journal.Run
	delivery.State
	Design         design.State // of a run in that mode
	Origin         Origin
	Began, Touched time.Time // by its first fact, and its last
	Ledger         []Entry

	journal   *journal.Journal
	last      event.ID
	published map[string]tree.Hash
}

// Load reads a run.
func Load(j *journal.Journal, run journal.Run) (*Record, error) {
	r := &Record{Run: run, journal: j, published: map[string]tree.Hash{}}
	return r, r.Refresh()
}

// Refresh takes in what any process has recorded since.
func (r *Record) Refresh() error {
	return r.journal.Replay(journal.Query{Run: r.ID, After: r.last}, facts(), func(e event.Event, fact event.Fact) error {
		if r.last == 0 {
			request, err := event.Decode[Request](e)
			if err != nil {
				return err
			}
			r.Began, r.Origin = e.At, request.Origin
		}
		r.last, r.Touched, r.State = e.ID, e.At, delivery.Apply(r.State, fact)
		r.Design = design.Apply(r.Design, fact)
		if entry, ok := r.entry(fact); ok {
			entry.At = e.At
			r.Ledger = append(r.Ledger, entry)
		}
		return nil
	})
}

var facts = sync.OnceValue(func() event.Reader {
	reader := delivery.Facts()
	event.Reads[Resource](reader)
	event.Reads[design.Draft](reader)
	event.Reads[design.Review](reader)
	event.Reads[design.Written](reader)
	return reader
})

// Last returns the ID of the last fact that r has taken in.
func (r *Record) Last() event.ID { return r.last }

// Journal returns the journal that r is read from.
func (r *Record) Journal() *journal.Journal { return r.journal }

// Dir returns the run's directory.
func (r *Record) Dir() string { return filepath.Join(r.RunsDir, string(r.ID)) }

// MayHaveWritten reports whether the run can have changed its workspace.
func (r *Record) MayHaveWritten() bool {
	history, err := workspace.Load(r.journal, r.ID)
	return !errors.Is(err, workspace.ErrNoBaseline) && (err != nil || history.Wrote()) // An undo will report the fault.
}

// Waits reports whether something other than a person could set the run going again.
func (r *Record) Waits() bool { return r.Ended == nil || r.Ended.Status == delivery.Blocked }

// Condition says in a word how the run stands: that it waits for a worker, its
// status, or else whether a process is driving it.
func (r *Record) Condition() string {
	switch {
	case Queued(r.journal, r.ID):
		return "queued"
	case r.Ended != nil:
		return string(r.Ended.Status)
	case r.journal.Claimed(r.ID):
		return "running"
	default:
		return "interrupted"
	}
}
