package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"pawl/internal/brief"
	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/design"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/grant"
	"pawl/internal/report"
	"pawl/internal/runner"
	"pawl/internal/tree"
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
		err = r.adopt(workspace.Capture(ctx, r.gate, r.thread, r.Base))
	}
	if err != nil {
		return err
	}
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
// the project's own checks, with what the user's flags add.
func (r *Run) draft(ctx context.Context) (b brief.Brief, err error) {
	required, err := r.required()
	switch {
	case err != nil:
		return b, err
	case r.Brief != nil:
		b = *r.Brief
	case r.Proposed != nil:
		b = *r.Proposed
	case len(required) > 0:
		b = brief.Of(r.Task)
	default:
		found, err := r.checker.Discover(ctx, r.MayChange)
		if err != nil {
			return b, err
		}
		b = brief.Of(r.Task, runner.Choose(found)...)
	}
	b.MayChange, b.MayRemove = slices.Concat(b.MayChange, r.MayChange), slices.Concat(b.MayRemove, r.MayRemove)
	return b.Require(required...), nil
}

// required returns the checks that the user and the project demand. A change
// under review cannot drop the project's by editing its settings.
func (r *Run) required() ([]string, error) {
	project := r.ProjectChecks
	for _, c := range r.workspace.Changes() {
		if c.Path != config.ProjectFile || slices.ContainsFunc(r.MayChange, c.Path.Within) {
			continue
		}
		text, err := r.workspace.Content(c.Path, c.Before)
		if err != nil {
			return nil, err
		}
		before, _ := config.With(r.engine.Places, r.Workspace, text) // Settings that were broken demanded nothing.
		if len(before.Checks) == 0 && len(r.Checks) == 0 && r.Brief == nil {
			return nil, nil // New ones cannot take the place of what would be discovered.
		}
		project = slices.Concat(before.Checks, project)
	}
	return slices.Concat(r.Checks, project), nil
}

func (r *Run) survey(ctx context.Context) error {
	var commands []string
	for _, c := range r.Frozen.Checks {
		if c.Run != "" && len(c.Services) == 0 && c.Required && c.Phase == brief.PreRelease && !slices.Contains(commands, c.Run) {
			commands = append(commands, c.Run)
		}
	}
	if _, err := r.workspace.Source(ctx, r.thread); err != nil {
		return err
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
	return r.record(r.thread, delivery.Applied{})
}

// ending completes e with what the protocol does not know.
func (r *Run) ending(e delivery.Ended) delivery.Ended {
	if e.Spending, e.Changed = r.purse.Spending, []tree.Path{}; r.workspace != nil {
		e.Source, e.Changed = r.workspace.Fingerprint(nil), workspace.Paths(r.workspace.Changes())
	}
	if standing := r.Standing(); e.Verdict == delivery.Pass && len(standing) > 0 {
		e.Source = standing[0].Source // A pass is of the source that was judged.
	}
	return e
}

func (r *Run) end(e delivery.Ended) error {
	e = r.ending(e)
	if _, err := r.request("a check", grant.Denied(gate.Authority{}, gate.Exit{Denied: r.takeRefused()}, "")); err != nil {
		return err
	}
	if e.Status == delivery.Blocked {
		if err := r.askForEvidence(); err != nil {
			return err
		}
	}
	thread := r.thread
	if r.Origin.Agent != "" {
		thread = thread.Fork(event.Sender(r.holder()))
	}
	if thread.Stage(e); r.Origin.Mail.ID != 0 && e.Status != delivery.Cancelled {
		if _, err := thread.Send(reply(r.Record, e)); err != nil { // In one commit with the end.
			return err
		}
	}
	if err := r.record(thread); err != nil {
		return err
	}
	if err := r.cleanUp(e); err != nil {
		return err
	}
	if r.Final(r.Terms) && r.Reviewed() {
		if err := r.engine.asks.Withdraw(r.ID); err != nil {
			return err
		}
	}
	if err := r.Publish(); err != nil || r.Mode == delivery.Caged {
		return err
	}
	secrets := r.engine.redactor(r.settings)
	if r.gate != nil { // It has learnt those of the workspace too.
		secrets = r.gate.Secrets
	}
	return errors.Join(report.Publish(r.Record, secrets), r.finished())
}
