package check

import (
	"context"
	"errors"
	"fmt"

	"pawl/internal/brief"
	"pawl/internal/browser"
	"pawl/internal/event"
	"pawl/internal/runner"
	"pawl/internal/service"
	"pawl/internal/tree"
)

// A Screenshot is one that a visual check took. The journal holds it.
type Screenshot struct {
	Name string    `json:"name"`
	Hash tree.Hash `json:"sha256"`
}

// A liveUse is what a check needs of the running product. It is zero for a command alone.
type liveUse struct {
	Services []brief.Service
	Visit    []brief.Step
}

func useOf(b brief.Brief, c brief.Check) liveUse {
	if c.URL == "" {
		return liveUse{Services: b.ServicesOf(c)}
	}
	return liveUse{b.ServicesOf(c), c.Visit()}
}

func (u liveUse) live() bool { return len(u.Services)+len(u.Visit) > 0 }

// runWithServices runs r's check in a view, among the services that it uses. They start
// from that view's own source, and their output follows the check's.
func (e *executor) runWithServices(ctx context.Context, v *view, r Receipt, env []string) (*trial, error) {
	if !e.use.live() {
		return e.execute(ctx, v, r, r.Command, env)
	}
	group, err := service.Start(ctx, v.Cage, service.Plan{Services: e.use.Services, Source: r.Source})
	if err != nil {
		return &trial{}, err
	}
	t := &trial{Receipt: r}
	switch {
	case group.Failure() != "":
	case len(e.use.Visit) > 0:
		t, err = e.visit(ctx, v, r)
	default:
		t, err = e.execute(ctx, v, r, r.Command, env)
	}
	processes, stopping := group.Stop(ctx)
	for _, p := range processes {
		t.output = fmt.Appendf(t.output, "\n--- %v\n%s", p, p.Output)
		if program, missing := runner.Missing(p.Command, p.Exit.Code, string(p.Output)); missing && p.Failure != "" {
			t.Missing = program
		}
	}
	t.Services = processes
	if group.Failure() != "" {
		t.Code, t.Failure = max(t.Code, 1), group.Failure()
	}
	return t, errors.Join(err, stopping)
}

func (e *executor) visit(ctx context.Context, v *view, r Receipt) (*trial, error) {
	report, err := browser.Browse(ctx, v.Cage, browser.Visit{Steps: e.use.Visit, Viewports: []browser.Viewport{browser.Desktop(), browser.Narrow()}})
	if blocked, ok := errors.AsType[*event.BlockedError](err); ok {
		r.Code, r.Blocker = 1, blocked.Error()
		return &trial{Receipt: r, output: []byte(r.Blocker)}, nil
	}
	r.Denied, r.Failure = report.Denied, report.Failure
	if r.Failure != "" {
		r.Code = 1
	}
	for _, shot := range report.Screenshots {
		r.Screenshots = append(r.Screenshots, Screenshot{shot.Name, e.thread.Keep(shot.Data)})
	}
	return &trial{Receipt: r, output: []byte(report.Log)}, err
}
