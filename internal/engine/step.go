package engine

import (
	"context"
	"fmt"
	"slices"

	"pawl/internal/brief"
	"pawl/internal/delivery"
	"pawl/internal/workspace"
)

// step asks the run's protocol what comes next, and does that.
func (r *Run) step(ctx context.Context) error {
	if r.Mode == delivery.Design {
		return r.stepDesign(ctx)
	}
	return r.perform(ctx, delivery.Next(r.State))
}

func (r *Run) perform(ctx context.Context, step delivery.Step) error {
	switch step.Action {
	case delivery.Capture:
		return r.capture(ctx)
	case delivery.Begin:
		return r.record(r.thread, step.Began)
	case delivery.Play:
		return r.inReach(func() error { return r.play(ctx, step.Began) })
	case delivery.Freeze:
		return r.freeze(ctx)
	case delivery.Survey:
		return r.survey(ctx)
	case delivery.Examine:
		return r.inReach(func() error { return r.examine(ctx) })
	case delivery.Seal:
		return r.seal(ctx)
	case delivery.StartFix:
		return r.record(r.thread, delivery.FixStarted{})
	case delivery.Release:
		return r.release(ctx)
	case delivery.RollBack:
		return r.rollBack(ctx)
	case delivery.Commit:
		return r.commit(ctx)
	case delivery.Carry:
		return r.carry(ctx)
	case delivery.End:
		return r.end(step.Ended)
	default:
		return fmt.Errorf("the engine cannot %s", step.Action)
	}
}

func (r *Run) capture(ctx context.Context) (err error) {
	if r.Worktree {
		r.thread.Stage(r.worktree())
		err = r.adopt(workspace.Isolate(ctx, r.gate, r.thread))
	} else {
		next := workspace.ToView // for a planner, or a check on the baseline
		if r.Mode == delivery.Exec || r.Mode == delivery.Caged {
			next = workspace.ToEnter
		}
		err = r.adopt(workspace.Capture(ctx, r.gate, r.thread, r.Base, next))
	}
	if err != nil {
		return err
	}
	r.fresh = r.Brief != nil && !r.Requested.Confirm
	return r.record(r.thread)
}

func (r *Run) survey(ctx context.Context) error {
	var commands []string
	for _, c := range r.Frozen.Checks {
		if c.Run != "" && len(c.Services) == 0 && c.Required && c.Phase == brief.PreRelease && !slices.Contains(commands, c.Run) {
			commands = append(commands, c.Run)
		}
	}
	if !r.fresh {
		if _, err := r.workspace.Source(ctx, r.thread); err != nil {
			return err
		}
	}
	seen, err := r.checker.Survey(ctx, r.Frozen.Setup, commands)
	if err != nil {
		return err
	}
	return r.record(r.thread, delivery.Surveyed(seen))
}

func (r *Run) examine(ctx context.Context) error {
	if _, err := r.workspace.Source(ctx, r.thread); err != nil {
		return err
	}
	matrix, err := r.checker.Examine(ctx, r.Plan(r.Round().Phase()))
	if err != nil {
		return err
	}
	return r.record(r.thread, matrix)
}

func (r *Run) seal(ctx context.Context) error {
	source, err := r.workspace.Source(ctx, r.thread)
	if err != nil {
		return err
	}
	return r.record(r.thread, delivery.Sealed{Source: source})
}
