package engine

import (
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/rundir"
	"pawl/internal/text"
)

// Latest reads the newest run of a workspace, or else of the nearest folder above
// that has had one. If suits is not nil, it passes over the runs that do not.
func (e *Engine) Latest(workspace string, suits func(*rundir.Record) bool) (*rundir.Record, error) {
	runs, err := e.Journal.Runs()
	if err != nil {
		return nil, err
	}
	for dir, last := workspace, ""; dir != last; dir, last = filepath.Dir(dir), dir {
		for _, run := range runs {
			if run.Workspace != dir {
				continue
			}
			if record, err := rundir.Load(e.Journal, run); err != nil || suits == nil || suits(record) {
				return record, err
			}
		}
	}
	return nil, event.Usagef("%s has no such run; pawl ls --all lists those of every workspace", workspace)
}

// Find reads the run whose ID is name, or the only one that starts with it.
func (e *Engine) Find(name string) (*rundir.Record, error) {
	runs, err := e.Journal.Runs()
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(runs, func(r journal.Run) bool { return string(r.ID) == name }); i >= 0 {
		return rundir.Load(e.Journal, runs[i])
	}
	switch runs = slices.DeleteFunc(runs, func(r journal.Run) bool { return !strings.HasPrefix(string(r.ID), name) }); len(runs) {
	case 0:
		return nil, event.Usagef("there is no run %q; pawl ls --all lists them", name)
	case 1:
		return rundir.Load(e.Journal, runs[0])
	default:
		return nil, event.Usagef("%q starts the IDs of %s, such as %s and %s; give more of one", name, text.Count(len(runs), "run"), runs[0].ID, runs[1].ID)
	}
}
