package engine

import (
	"context"
	"errors"
	"time"

	"pawl/internal/journal"
)

// turnPoll is how often a run asks again for a lease, whose end rings no bell.
const turnPoll = 20 * time.Millisecond

// Vet returns the error with which Begin would refuse an order.
func (e *Engine) Vet(o Order) error {
	settings, err := e.Settings(o.Workspace)
	if err == nil {
		_, err = e.request(o, settings, e.redactor(settings, o.Workspace))
	}
	return err
}

// holdInTurn is hold, but waits for an isolated run, which has the lease only
// while it applies its result.
func (r *Run) holdInTurn(ctx context.Context, path string) error {
	for {
		err := r.hold(path)
		held, ok := errors.AsType[*journal.HeldError](err)
		if !ok {
			return err
		}
		if holder, missing := r.engine.Find(string(held.Holder)); missing != nil || !holder.Worktree {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(turnPoll):
		}
	}
}
