package engine

import (
	"context"
	"errors"

	"pawl/internal/config"
	"pawl/internal/rundir"
	"pawl/internal/workspace"
)

// Undo takes back a run's changes, or the last undo of them. It changes nothing
// if dry is set or the plan that it returns has conflicts.
func (e *Engine) Undo(ctx context.Context, record *rundir.Record, dry bool) (plan workspace.Plan, err error) {
	settings, err := config.User(e.Places)
	if err != nil {
		return plan, err
	}
	r, err := e.takeOver(record, settings)
	if err != nil {
		return plan, err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	if err := r.hold(r.Workspace); err != nil {
		return plan, leaseHeld(err)
	}
	if err := r.openGate(); err != nil {
		return plan, err
	}
	history, err := workspace.Load(e.Journal, r.ID)
	if errors.Is(err, workspace.ErrNoBaseline) {
		return plan, nil
	}
	if err == nil && history.Interrupted() { // Its last changes are still to be found.
		if err = r.adopt(workspace.Reopen(ctx, r.gate, r.thread)); err == nil {
			history = r.workspace.History
		}
	}
	if err != nil {
		return plan, err
	}
	if plan, err = history.PlanUndo(r.Workspace, r.Limits.SnapshotFile); err != nil || dry || len(plan.Conflicts) > 0 || len(plan.Changes) == 0 {
		return plan, err
	}
	return plan, errors.Join(history.Undo(r.gate, r.thread, plan), r.thread.Record(), r.shelve())
}
