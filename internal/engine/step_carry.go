package engine

import (
	"context"
	"errors"
	"fmt"

	"pawl/internal/delivery"
	"pawl/internal/event"
)

// carry brings a worktree's result into the user's own tree.
func (r *Run) carry(ctx context.Context) error {
	if err := r.holdInTurn(ctx, r.Workspace); err != nil {
		return leaseHeld(err)
	}
	plan, err := r.workspace.Apply(r.thread)
	if err != nil {
		return err
	}
	if len(plan.Conflicts) > 0 {
		return &event.BlockedError{
			Missing: fmt.Sprintf("the change passes, but your edits to %q conflict with it, so nothing was applied", plan.Conflicts),
			Remedy:  "set those edits aside and resume, or take what you need from pawl diff",
		}
	}
	source, err := r.engine.Fingerprint(ctx, r.Workspace)
	if err != nil {
		return err
	}
	var applied delivery.Applied
	if source != r.Standing()[0].Source {
		if applied, err = r.recheck(ctx); err != nil {
			return err
		}
	}
	return r.record(r.thread, applied)
}

func (r *Run) recheck(ctx context.Context) (applied delivery.Applied, err error) {
	again, err := r.engine.Begin(Recheck(r.Record, Choices{Grants: r.grants}))
	if err != nil {
		return applied, err
	}
	again.nested, applied.Recheck = true, again.ID
	ended, err := again.Drive(ctx)
	if ended.ExitCode() != 0 {
		applied.Failure = ended.Reason
	}
	return applied, errors.Join(err, again.Close(), ctx.Err())
}
