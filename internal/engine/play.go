package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"pawl/internal/agent"
	"pawl/internal/brief"
	"pawl/internal/delivery"
	"pawl/internal/design"
	"pawl/internal/journal"
	"pawl/internal/packages"
	"pawl/internal/policy"
	"pawl/internal/rundir"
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

	jobs   []rundir.Resource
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
		err = errors.Join(err, s.endJobs(ctx), s.desk.Close(ctx))
	}()
	if s.role != policy.Agent { // Its submit will be checked.
		r.workspace.Gate().Expect()
	}
	s.kit = tool.NewKit(r.workspace.Gate(), r.workspace, s.desk)
	if s.role == policy.Planner && s.Mode != design.Mode {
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

func (s *stage) seesImages() bool { return !s.endpoints[s.role].Facts.TextOnly }

func (s *stage) tools() []tool.Tool {
	tools := s.kit.Tools()
	for i, t := range tools {
		switch t.Name {
		case "bash":
			tools[i] = s.accounting(s.requesting(t))
		case "job":
			tools[i] = s.requesting(t)
		}
	}
	if s.Frozen != nil && s.role != policy.Agent {
		tools = append(tools, s.rerun())
		if slices.Contains(s.Frozen.Surfaces, brief.WebSurface) || slices.ContainsFunc(s.Frozen.Checks, func(c brief.Check) bool { return c.URL != "" }) {
			tools = append(tools, s.kit.Browser(s.seesImages()))
		}
	}
	tools = append(tools, s.harnessTools()...)
	if s.Mode == design.Mode {
		return append(tools, s.submitDesign())
	}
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
