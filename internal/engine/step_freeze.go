package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pawl/internal/brief"
	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/design"
	"pawl/internal/event"
	"pawl/internal/ladder"
	"pawl/internal/runner"
	"pawl/internal/tree"
)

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

// confirm returns the brief once the user has approved it.
func (r *Run) confirm(ctx context.Context, b brief.Brief) (brief.Brief, error) {
	if r.Confirm != nil {
		return r.Confirm(ctx, b)
	}
	draft := b.TOML()
	if len(draft) > ladder.MaxText-100 {
		return b, &event.BlockedError{Missing: "the brief awaits your approval, and is too long to mail", Remedy: "run pawl resume on a terminal"}
	}
	q := ladder.Question{Call: "brief " + tree.Sum(draft).String(), Text: "Work to this brief?\n\n" + string(draft), Options: []string{"yes", "no"}}
	ask, err := r.ask(ctx, r.thread, q)
	for err == nil && ask.Answer.Ending == ladder.Withdrawn { // The run was cancelled, and has been resumed.
		q.Call = fmt.Sprint("brief ", tree.Sum(draft), " after ", ask.ID)
		ask, err = r.ask(ctx, r.thread, q)
	}
	if err == nil && !slices.Contains([]string{"y", "yes"}, strings.ToLower(ask.Answer.Text)) {
		err = ErrDeclined
	}
	return b, err
}
