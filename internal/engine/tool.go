package engine

import (
	"context"
	"errors"
	"slices"

	"pawl/internal/brief"
	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/model"
	"pawl/internal/policy"
	"pawl/internal/text"
	"pawl/internal/tool"
	"pawl/internal/userhook"
)

// ownTools names every tool that pawl gives to some role.
var ownTools = []string{
	"bash", "job", "read", "edit", "write", "check", "browser", "diff", "submit",
	"ask_human", "emit_event", "history", "skill", "fs_lease", "note",
}

// VetHooks refuses settings with a hook on a tool that cannot exist.
func VetHooks(s config.Settings) error { return userhook.Vet(s.Hooks, ownTools) }

// tools returns the role's share of ownTools.
func (s *stage) tools() []tool.Tool {
	tools := s.kit.Tools()
	for i, t := range tools {
		switch t.Name {
		case "bash":
			tools[i] = s.recordingJobs(s.filingRefusals(t))
		case "job":
			tools[i] = s.filingRefusals(t)
		}
	}
	if s.Frozen != nil && s.role != policy.Agent {
		tools = append(tools, s.checkTool())
		if slices.Contains(s.Frozen.Surfaces, brief.WebSurface) || slices.ContainsFunc(s.Frozen.Checks, func(c brief.Check) bool { return c.URL != "" }) {
			tools = append(tools, s.kit.Browser(s.seesImages()))
		}
	}
	tools = append(tools, s.harnessTools()...)
	if s.Mode == delivery.Design {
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

// redacting keeps secrets from a tool that stores its arguments.
func (s *stage) redacting(t tool.Tool) tool.Tool {
	run := t.Run
	t.Run = func(ctx context.Context, call model.Call) (tool.Result, error) {
		call.Args = s.gate.Secrets.String(call.Args)
		return run(ctx, call)
	}
	return t
}

// resultOf returns done, or a refusal if err is the model's own mistake.
func resultOf(done string, err error) (tool.Result, error) {
	if errors.As(err, new(*event.UsageError)) {
		return tool.Refusef("Refused: %v.", err), nil
	}
	if err != nil {
		return tool.Result{}, err
	}
	return tool.Result{Text: done}, nil
}

// clip cuts one of n items of a result to its share.
func (s *stage) clip(item string, n int) string { return text.Clip(item, s.kit.Room()*7/8/n) }
