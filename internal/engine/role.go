package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"pawl/internal/agent"
	"pawl/internal/delivery"
	"pawl/internal/journal"
	"pawl/internal/packages"
	"pawl/internal/policy"
	"pawl/internal/rundir"
	"pawl/internal/runner"
	"pawl/internal/tool"
	"pawl/internal/workspace"
)

// settleTimeout bounds the last look at a workspace, which a cancelled run needs too.
const settleTimeout = time.Minute

// A stage is one role at work, in one context: its desk, its tools and its thread.
type stage struct {
	*Run
	role   policy.Role
	thread *journal.Thread
	desk   *workspace.Desk
	kit    *tool.Kit

	jobs         []rundir.Resource
	fromPackages []packages.Stage // for its first message
	found        []runner.Found   // for a planner
	warmUp       *warmUp
}

// play has a role work until it gives its artifact or is abandoned.
func (r *Run) play(ctx context.Context, began delivery.Began) (err error) {
	if r.Mode != delivery.Exec { // Roles read their run's directory.
		if err := r.Publish(); err != nil {
			return err
		}
	}
	s := &stage{Run: r, role: began.Role, thread: r.thread.Fork(began.Sender())}
	if s.role.Writes() {
		s.desk, err = r.workspace.Enter(ctx, s.thread, r.Frozen.MayRemove)
	} else {
		s.desk, err = r.workspace.Visit(ctx, s.thread)
	}
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTimeout)
		defer cancel()
		s.warmUp.finish(nil)
		err = errors.Join(err, s.endJobs(ctx), s.desk.Close(ctx))
	}()
	if s.role != policy.Agent && s.role != policy.Reviewer { // Checks follow the others.
		r.workspace.Gate().Expect()
	}
	s.kit = tool.NewKit(r.workspace, s.desk)
	if s.role == policy.Planner && s.Mode != delivery.Design {
		if s.found, err = r.checker.Discover(ctx, nil); err != nil {
			return err
		}
		s.warmUp = r.warm(ctx, slices.Concat(runner.Choose(s.found), r.Checks, r.ProjectChecks))
	}
	if err := s.askPackages(ctx); err != nil {
		return err
	}
	answer, err := s.converse(ctx)
	if stop, ok := errors.AsType[*agent.Stop](err); ok {
		return r.record(s.thread, delivery.Abandoned(*stop))
	}
	if err != nil || s.role != policy.Agent {
		return err
	}
	if _, err := s.desk.Settle(ctx); err != nil {
		return err
	}
	return s.handOff(delivery.HandedOff{Summary: answer})
}

func (s *stage) seesImages() bool { return !s.endpoints[s.role].Facts.TextOnly }
