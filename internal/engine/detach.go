package engine

import (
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
	return run.ID, e.leave(run)
}

// DetachResume has a process of its own carry on with a run.
// What would stop that at once is reported here, since it has no terminal.
func (e *Engine) DetachResume(record *rundir.Record) error {
	run, err := e.Resume(record, Choices{})
	if err != nil {
		return err
	}
	return e.leave(run)
}

// leave lets go of a run, and starts the process that takes it up.
func (e *Engine) leave(run *Run) error {
	if err := run.Close(); err != nil {
		return err
	}
	return gate.Detach(e.Environ, "resume", "--", string(run.ID))
}
