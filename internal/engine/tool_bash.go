package engine

import (
	"context"
	"encoding/json"
	"fmt"

	"pawl/internal/gate"
	"pawl/internal/grant"
	"pawl/internal/model"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/tool"
)

// filingRefusals has a tool file what the cage refuses it.
func (s *stage) filingRefusals(t tool.Tool) tool.Tool {
	run := t.Run
	t.Run = func(ctx context.Context, call model.Call) (tool.Result, error) {
		result, err := run(ctx, call)
		if err != nil {
			return result, err
		}
		filed, err := s.request(call.Args, grant.Denied(s.workspace.Gate().Authority, gate.Exit{Code: 1, Denied: s.takeRefused()}, result.Text))
		result.Text += filed
		return result, err
	}
	return t
}

// recordingJobs has the bash tool record each job that it starts.
func (s *stage) recordingJobs(t tool.Tool) tool.Tool {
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
		job.Fate = "ended, and seen to be gone"
		if live {
			job.Fate = "left to end with its cage"
		}
		s.thread.Stage(job)
	}
	return err
}
