package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/model"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/tool"
	"pawl/internal/workspace"
)

const (
	removed     = "removed, and seen to be gone"
	maxProducts = 100 // that are listed one by one
)

func (r *Run) worktree() rundir.Resource {
	return rundir.Resource{Kind: "worktree", Identity: workspace.CopyDir(r.engine.Places, r.ID), Purpose: "the run's isolated copy"}
}

// cleanUp accounts for what a delivery has made. After a success it removes what
// is temporary; after anything else all of it stays, to be looked into.
func (r *Run) cleanUp(e delivery.Ended) error {
	if r.Mode != delivery.Deliver || r.workspace == nil || e.Status == delivery.Blocked || e.Status == delivery.Cancelled {
		return nil
	}
	var facts []event.Fact
	succeeded := e.ExitCode() == 0
	for i, p := range r.workspace.Products() {
		made := rundir.Resource{Kind: "output", Identity: string(p.Path), Purpose: "a command's ignored output", Fate: "kept"}
		if succeeded && p.Temporary && !r.Worktree {
			made.Fate = fate(r.workspace.Clean(r.thread, p.Path))
		}
		if i < maxProducts {
			facts = append(facts, made)
		}
	}
	if made := r.worktree(); r.Worktree {
		if made.Fate = "kept, to be looked into"; succeeded {
			err := workspace.DiscardCopy(r.engine.Places, r.ID)
			if _, gone := os.Lstat(made.Identity); err == nil && gone == nil {
				err = os.ErrExist
			}
			made.Fate = fate(err)
		}
		facts = append(facts, made)
	}
	return r.record(r.thread, facts...)
}

// fate reports a removal. One that fails spoils no delivery.
func fate(err error) string {
	if err != nil {
		return "could not be removed: " + err.Error()
	}
	return removed
}

// accounting has the bash tool record each job that it starts.
func (s *stage) accounting(t tool.Tool) tool.Tool {
	run := t.Run
	t.Run = func(ctx context.Context, call model.Call) (tool.Result, error) {
		result, err := run(ctx, call)
		var args struct {
			Command    string
			Background bool
		}
		if err == nil && !result.Failed && json.Unmarshal([]byte(call.Args), &args) == nil && args.Background {
			job := rundir.Resource{
				Kind: "process", Identity: fmt.Sprintf("job %d of %s", len(s.jobs)+1, s.thread.Sender()), Purpose: text.Line(s.gate.Secrets.String(args.Command), 200),
			}
			s.jobs = append(s.jobs, job)
			s.thread.Stage(job)
		}
		return result, err
	}
	return t
}

// endJobs stops the role's processes, and records that.
func (s *stage) endJobs(ctx context.Context) error {
	if len(s.jobs) == 0 {
		return nil
	}
	_, err := s.desk.Settle(ctx)
	live, _ := s.desk.Survivors()
	for _, job := range s.jobs {
		if job.Fate = "ended, and seen to be gone"; live {
			job.Fate = "left to end with its cage"
		}
		s.thread.Stage(job)
	}
	return err
}
