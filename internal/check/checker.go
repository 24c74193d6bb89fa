package check

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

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

// memoAge bounds how long a baseline's result is taken for granted: the
// toolchain that gave it is no part of its key.
const memoAge = 24 * time.Hour

// A Checker runs the checks of one run. It is not safe for concurrent use.
type Checker struct {
	gate      *gate.Gate
	workspace *workspace.Workspace
	thread    *journal.Thread
	env       func() []string // of every check
	kit       func() (dir string, _ error)

	trials  map[tree.Hash]*trial // by key, the latest of this process
	earlier []Receipt            // all of the run's, in order
}

// Open returns a checker that knows the receipts which thread already has.
func Open(g *gate.Gate, w *workspace.Workspace, thread *journal.Thread) (*Checker, error) {
	c := &Checker{gate: g, workspace: w, thread: thread, trials: map[tree.Hash]*trial{}}
	c.env = sync.OnceValue(func() []string { return toolchain.Env(g.Environ, g.Grants.Values(policy.Env)) })
	c.kit = sync.OnceValues(func() (string, error) { return g.Kit(files(runner.Kit())) })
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
	b := c.bench(setup)
	defer func() { err = errors.Join(err, b.close()) }()
	for _, command := range commands {
		t, err := b.try(ctx, Baseline, command, revert(c.workspace.Changes(), everything))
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

func (b *bench) receipt(name Tree, command string, patch workspace.Patch) Receipt {
	r := Receipt{Command: command, Tree: name, Source: b.workspace.Fingerprint(patch)}
	r.Key = tree.Sum(fmt.Appendf(nil, "%q %q %q %v %q", command, b.setup, b.use, r.Source, b.gate.Grants))
	return r
}

// try returns the result of command on a tree, and runs it only if no equal
// tree has given one.
func (b *bench) try(ctx context.Context, name Tree, command string, patch workspace.Patch) (*trial, error) {
	r := b.receipt(name, command, patch)
	if t := b.trials[r.Key]; t != nil {
		return t, nil
	}
	for _, earlier := range slices.Backward(b.earlier) {
		if earlier.Key != r.Key {
			continue
		}
		t, err := b.load(earlier)
		if err != nil || t.sound() {
			b.trials[r.Key] = t
			return t, err
		}
	}
	if name == Baseline {
		if t := b.recall(r.Key); t != nil {
			return t, b.note(t)
		}
	}
	return b.afresh(ctx, r, patch)
}

// knows reports whether a result with this key is probably at hand.
func (c *Checker) knows(key tree.Hash) bool {
	return slices.ContainsFunc(c.earlier, func(r Receipt) bool { return r.Key == key }) || c.gate.Recall(c.memoKey(key), memoAge) != nil
}

// afresh runs a command whatever is known.
func (b *bench) afresh(ctx context.Context, r Receipt, patch workspace.Patch) (*trial, error) {
	run := b.crew.runs[r.Key]
	if delete(b.crew.runs, r.Key); run == nil {
		run = func() (*trial, error) { return b.run(ctx, r, patch, nil) }
	}
	t, err := run()
	if err != nil {
		return nil, err
	}
	if err := b.note(t); err != nil {
		return nil, err
	}
	if r.Tree == Baseline && t.Took > briefRun {
		if err := b.abandon(); err != nil {
			return nil, err
		}
	}
	if t.sound() && !b.use.live() && (r.Tree == Baseline || r.Tree == Final) { // Today's final source is tomorrow's baseline.
		memo, _ := json.Marshal(memo{t.Receipt, t.report, t.output}) // keep has encoded all of it.
		b.gate.Remember(b.memoKey(r.Key), memo)
	}
	return t, nil
}

func (c *Checker) note(t *trial) error {
	err := c.keep(t)
	c.trials[t.Key], c.earlier = t, append(c.earlier, t.Receipt)
	return err
}

// A memo is a trial as it is remembered between runs.
type memo struct {
	Receipt Receipt
	Report  runner.Report
	Output  []byte
}

func (c *Checker) memoKey(key tree.Hash) string {
	return fmt.Sprintf("check %v %q %v %q", key, c.gate.Workspace, c.workspace.Surroundings(), c.env())
}

func (c *Checker) recall(key tree.Hash) *trial {
	var m memo
	if json.Unmarshal(c.gate.Recall(c.memoKey(key), memoAge), &m) != nil {
		return nil
	}
	m.Receipt.Tree, m.Receipt.Recalled = Baseline, true
	return newTrial(m.Receipt, m.Report, m.Output)
}

// flaky reports whether runs of the final source with this key disagree.
func (c *Checker) flaky(key tree.Hash) bool {
	outcomes := map[Tally]bool{}
	for _, r := range c.earlier {
		if r.Key == key && r.Tree == Final && r.Setup == "" && r.Missing == "" && r.Blocker == "" && len(r.Denied) == 0 {
			outcomes[Tally{Passed: min(r.Code, 1), Failed: r.Tally.Failed}] = true
		}
	}
	return len(outcomes) > 1
}

// wasFlaky reports whether command has been flaky on any source of this run.
func (c *Checker) wasFlaky(command string) bool {
	return slices.ContainsFunc(c.earlier, func(r Receipt) bool { return r.Command == command && c.flaky(r.Key) })
}
