// Package userhook runs the user's own commands around a tool call and at the
// end of a run.
//
// A hook is caged and bounded in time. Only its exit status has a meaning, so it
// can refuse a call but cannot change or permit one. One that cannot be run
// refuses, and one that names no tool is an error.
package userhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/model"
	"pawl/internal/policy"
	"pawl/internal/text"
	"pawl/internal/tool"
	"pawl/internal/workspace"
)

// Sender is that of the hooks that have cages of their own.
const Sender event.Sender = "hook"

const maxOutput = 4000

// An occasion is what a hook on a tool reads on stdin.
type occasion struct {
	On   config.Moment `json:"on"`
	Run  event.RunID   `json:"run"`
	Role policy.Role   `json:"role"`
	Tool string        `json:"tool"`
	// Args is a string where the model wrote no JSON.
	Args   json.RawMessage `json:"args"`
	Result *outcome        `json:"result,omitempty"`
}

type outcome struct {
	Text    string `json:"text"`
	Failed  bool   `json:"failed"`
	Changed bool   `json:"changed"`
}

// Around are the hooks on one role's tools. Close it when the role has ended.
type Around struct {
	Hooks []config.Hook
	Role  policy.Role
	Gate  *gate.Gate
	// Thread is the hooks' own.
	Thread *journal.Thread
	Desk   *workspace.Desk
	// Secret lists the workspace's files that no hook may read.
	Secret []string

	cages map[int]*gate.Cage // of the hooks that come before, out of the role's reach
}

// Wrap returns t with the hooks that name it.
func (a *Around) Wrap(t tool.Tool) tool.Tool {
	before, after, inner := a.on(config.BeforeTool, t.Name), a.on(config.AfterTool, t.Name), t.Run
	if len(before)+len(after) == 0 {
		return t
	}
	t.Run = func(ctx context.Context, call model.Call) (tool.Result, error) {
		o := occasion{On: config.BeforeTool, Run: a.Gate.Run, Role: a.Role, Tool: t.Name, Args: json.RawMessage(call.Args)}
		if !json.Valid(o.Args) {
			o.Args, _ = json.Marshal(call.Args) // It is a string.
		}
		for _, i := range before {
			switch objection, err := a.before(ctx, i, o); {
			case err != nil:
				return tool.Result{}, err
			case objection != "":
				return tool.Refusef("[pawl: not run. A hook of the user's refused it, and %s]", objection), nil
			}
		}
		result, err := inner(ctx, call)
		if err != nil || result.Done {
			return result, err
		}
		o.On, o.Result = config.AfterTool, &outcome{result.Text, result.Failed, result.Changed}
		for _, i := range after {
			if err := a.after(ctx, a.Hooks[i], o, &result); err != nil {
				return result, err
			}
		}
		return result, nil
	}
	return t
}

func (a *Around) on(moment config.Moment, name string) (indexes []int) {
	for i, h := range a.Hooks {
		if h.On == moment && (len(h.Tools) == 0 || slices.Contains(h.Tools, name)) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (a *Around) before(ctx context.Context, i int, o occasion) (objection string, err error) {
	h := a.Hooks[i]
	if a.cages[i] == nil {
		cage, err := a.Gate.Annex(ctx, a.Thread, gate.Annex{Grants: h.Grants, Secret: a.Secret})
		if err != nil {
			return "", err
		}
		if a.cages == nil {
			a.cages = map[int]*gate.Cage{}
		}
		a.cages[i] = cage
	}
	// Many a program loads code from where it starts, so that is no folder of the role's.
	return run(ctx, a.cages[i], h, a.cages[i].Dir(), o)
}

// after runs h as a command of the role's, so that the camera sees what it changes.
func (a *Around) after(ctx context.Context, h config.Hook, o occasion, result *tool.Result) error {
	var objection string
	report, err := a.Desk.Do(ctx, func() (err error) {
		objection, err = run(ctx, a.Desk.Cage, h, a.Desk.Dir(), o)
		return err
	})
	if told := tool.Tell(report); told != "" {
		result.Text += "\n[pawl: then a hook of the user's ran]\n" + told
	}
	if objection != "" {
		result.Text += fmt.Sprintf("\n[pawl: afterwards a hook of the user's objected, and %s]", objection)
	}
	result.Changed = result.Changed || len(report.Changed) > 0
	return err
}

// Close ends what the hooks have left running.
func (a *Around) Close() (err error) {
	for _, cage := range a.cages {
		err = errors.Join(err, cage.Close())
	}
	return errors.Join(err, a.Thread.Record())
}

// AtEnd runs h with a run's result on stdin, and returns what it has objected,
// if anything. It starts in the run's directory. It may hold grants that no role
// has, so it does not see the workspace, which a role may have written.
func AtEnd[Result any](ctx context.Context, g *gate.Gate, thread *journal.Thread, h config.Hook, result Result) (objection string, err error) {
	cage, err := g.Annex(ctx, thread, gate.Annex{Grants: h.Grants, Blind: true})
	if err != nil {
		return "", err
	}
	objection, err = run(ctx, cage, h, g.RunDir, result)
	return objection, errors.Join(err, cage.Close(), thread.Record())
}

// run returns, as a clause, how a hook ended unless that was well.
func run[Input any](ctx context.Context, cage *gate.Cage, h config.Hook, dir string, input Input) (objection string, _ error) {
	encoded, err := json.Marshal(input)
	if err != nil {
		return "", err
	}
	stdin, err := gate.Feed([]byte(cage.Redact(string(encoded)) + "\n"))
	if err != nil {
		return "", err
	}
	defer stdin.Close()
	output := gate.NewOutput(maxOutput)
	exit, err := cage.Run(ctx, gate.Command{Argv: gate.In(dir, gate.Bash(h.Run)...), Stdin: stdin, Stdout: output, Timeout: h.Timeout})
	if err != nil || !exit.Failed() {
		return "", err
	}
	return strings.TrimSuffix(exit.Ending()+": "+strings.TrimSpace(text.Plain(string(output.Take()))), ": "), nil
}
