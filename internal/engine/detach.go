package engine

import (
	"errors"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/rundir"
)

// Detach is Begin for a run that a process of its own then drives.
func (e *Engine) Detach(o Order) (event.RunID, error) {
	run, err := e.Begin(o)
	if err != nil {
		return "", err
	}
	return run.ID, errors.Join(run.Close(), e.DetachResume(run.Record))
}

// DetachResume has a process of its own carry on with a run.
func (e *Engine) DetachResume(record *rundir.Record) error {
	return gate.Detach(e.Environ, "resume", "--", string(record.ID))
}
