package engine

import (
	"context"
	"fmt"
	"slices"

	"pawl/internal/brief"
	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/design"
	"pawl/internal/event"
	"pawl/internal/runner"
	"pawl/internal/workspace"
)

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
	case design.Write:
		return r.writeDesign(ctx)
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

func (r *Run) freeze(ctx context.Context) (err error) {
	b, err := r.draft(ctx)
	if err != nil {
		return err
	}
	if r.Requested.Confirm {
		if b, err = r.confirm(ctx, b); err != nil {
			return err
		}
		if err := design.Kept(r.Origin.Design.Criteria, b); err != nil {
			return &event.BlockedError{Missing: err.Error(), Remedy: "resume, and leave it as it is"}
		}
	}
	return r.record(r.thread, delivery.Frozen{Brief: b, Confirmed: r.Requested.Confirm})
}

// draft returns the user's brief or the planner's, or else one of the task and
// the project's own checks, with what the flags and the settings add.
func (r *Run) draft(ctx context.Context) (b brief.Brief, err error) {
	project, vouched, err := r.projectChecks()
	switch {
	case err != nil:
		return b, err
	case r.Brief != nil:
		b = *r.Brief
	case r.Proposed != nil:
		b = *r.Proposed
	case len(r.Checks) > 0 || vouched:
		b = brief.Of(r.Task)
	default:
		found, err := r.checker.Discover(ctx, r.MayChange)
		if err != nil {
			return b, err
		}
		b = brief.Of(r.Task, runner.Choose(found)...)
	}
	b.MayChange, b.MayRemove = slices.Concat(b.MayChange, r.MayChange), slices.Concat(b.MayRemove, r.MayRemove)
	return b.Require(slices.Concat(r.Checks, project)...), nil
}

// projectChecks returns the checks that the settings demand. A model may have
// written the project's, so a change cannot drop the base's, and they take the
// place of what would be discovered only if a commit vouches for them.
func (r *Run) projectChecks() (checks []string, vouched bool, err error) {
	user, err := config.User(r.engine.Places)
	if err != nil {
		return nil, false, err
	}
	own := func(checks []string) bool { return len(checks) > len(user.Checks) }
	for _, c := range r.workspace.Changes() {
		if c.Path != config.ProjectFile {
			continue
		}
		if slices.ContainsFunc(r.MayChange, c.Path.Within) {
			return r.ProjectChecks, own(r.ProjectChecks), nil
		}
		text, err := r.workspace.Content(c.Path, c.Before)
		before, _ := config.With(r.engine.Places, r.Workspace, text) // Settings that were broken demanded nothing.
		return slices.Concat(before.Checks, r.ProjectChecks), own(before.Checks), err
	}
	return r.ProjectChecks, own(r.ProjectChecks) && r.workspace.IsCommitted(config.ProjectFile), nil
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
