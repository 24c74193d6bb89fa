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
	"pawl/internal/runner"
	"pawl/internal/tool"
	"pawl/internal/workspace"
)

// settling bounds the last look at a workspace, which a cancelled run needs too.
const settling = time.Minute

// A stage is one context at work.
type stage struct {
	*Run
	role   policy.Role
	thread *journal.Thread
	desk   *workspace.Desk
	kit    *tool.Kit

	stages []packages.Stage
	found  []runner.Found // for a planner
	warmUp *warmUp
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
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settling)
		defer cancel()
		s.warmUp.finish(nil)
		err = errors.Join(err, s.desk.Close(ctx))
	}()
	s.kit = tool.NewKit(r.workspace.Gate(), r.workspace, s.desk)
	if s.role == policy.Planner {
		if s.found, err = r.checker.Discover(ctx, nil); err != nil {
			return err
		}
		s.warmUp = r.warm(ctx, slices.Concat(runner.Choose(s.found), r.Checks, r.ProjectChecks))
	}
	if err := s.runStages(ctx); err != nil {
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

func (s *stage) tools() []tool.Tool {
	tools := s.kit.Tools()
	for i, t := range tools {
		if t.Name == "bash" || t.Name == "job" {
			tools[i] = s.requesting(t)
		}
	}
	tools = append(tools, s.harnessTools()...)
	switch s.role {
	case policy.Planner:
		return append(tools, s.submitBrief())
	case policy.Implementer:
		return append(tools, s.submitWork())
	case policy.Fixer:
		return append(tools, s.submitFix())
	case policy.Reviewer:
		return append(tools, s.kit.Diff(), s.submitReview())
	default:
		return tools
	}
}
