package check

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/runner"
	"pawl/internal/toolchain"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// Sender is the name under which a run's checks are recorded.
const Sender event.Sender = "check"

// A Checker runs the checks of one run. It is not safe for concurrent use.
type Checker struct {
	gate      *gate.Gate
	workspace *workspace.Workspace
	thread    *journal.Thread
	env       func() []string // of every check

	trials  map[tree.Hash]*trial // by key, the latest of this process
	earlier []Receipt            // all of the run's, in order
}

// Open returns a checker that knows the receipts which thread already has.
func Open(g *gate.Gate, w *workspace.Workspace, thread *journal.Thread) (*Checker, error) {
	c := &Checker{gate: g, workspace: w, thread: thread, trials: map[tree.Hash]*trial{}}
	c.env = sync.OnceValue(func() []string { return toolchain.Env(g.Environ, g.Grants.Values(policy.Env)) })
	facts := event.Reader{}
	event.Reads[Receipt](facts)
	return c, thread.Journal().Replay(thread.Past(), facts, func(_ event.Event, fact event.Fact) error {
		c.earlier = append(c.earlier, fact.(Receipt))
		return nil
	})
}

// Tests returns the result of each test behind a receipt.
func Tests(j *journal.Journal, r Receipt) (report runner.Report, err error) {
	blob, err := j.Blob(r.Report)
	if err != nil {
		return report, err
	}
	return report, json.Unmarshal(blob, &report)
}

// An Observation is how a command fared on the baseline.
type Observation struct {
	Receipt
	Failing []string `json:"failing,omitempty"` // the first few tests
}

// maxFailing is how many failing tests an Observation names.
const maxFailing = 30

// Survey runs commands on the baseline, unless their results there are known.
func (c *Checker) Survey(ctx context.Context, setup, commands []string) (seen []Observation, err error) {
	e := c.newExecutor(setup)
	defer func() { err = errors.Join(err, e.close()) }()
	for _, command := range commands {
		t, err := e.try(ctx, Baseline, command, revert(c.workspace.Changes(), everything))
		if err != nil {
			return nil, err
		}
		failing := ids(t.report.Unexcused(nil))
		seen = append(seen, Observation{t.Receipt, failing[:min(len(failing), maxFailing)]})
	}
	return seen, nil
}

// Unfounded returns the names in known that cover no test which fails in o.
func (c *Checker) Unfounded(o Observation, known []string) []string {
	return unfounded(c.trials[o.Key], known)
}

func unfounded(baseline *trial, known []string) []string {
	return slices.DeleteFunc(slices.Clone(known), func(name string) bool {
		return slices.ContainsFunc(baseline.report.Tests, func(t runner.Test) bool { return t.Status == runner.Failed && t.Is(name) })
	})
}
