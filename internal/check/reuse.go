package check

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"pawl/internal/runner"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// memoAge bounds how long a baseline's result is taken for granted: the
// toolchain that gave it is no part of its key.
const memoAge = 24 * time.Hour

// receipt starts the receipt of a run that is yet to happen. Its key covers all
// that the run is told: command, setup, services, source and grants.
func (e *executor) receipt(name Tree, command string, patch workspace.Patch) Receipt {
	r := Receipt{Command: command, Tree: name, Source: e.workspace.Fingerprint(patch)}
	r.Key = tree.Sum(fmt.Appendf(nil, "%q %q %q %v %q", command, e.setup, e.use, r.Source, e.gate.Grants))
	return r
}

// try returns the result of command on a tree, and runs it only if no equal
// tree has given one.
func (e *executor) try(ctx context.Context, name Tree, command string, patch workspace.Patch) (*trial, error) {
	r := e.receipt(name, command, patch)
	if t := e.trials[r.Key]; t != nil {
		return t, nil
	}
	for _, earlier := range slices.Backward(e.earlier) {
		if earlier.Key != r.Key {
			continue
		}
		t, err := e.load(earlier)
		if err != nil || t.reusable() {
			e.trials[r.Key] = t
			return t, err
		}
	}
	if name == Baseline {
		if t := e.recall(r.Key); t != nil {
			return t, e.record(t)
		}
	}
	return e.runAfresh(ctx, r, patch)
}

// knows reports whether a result with this key is probably at hand.
func (c *Checker) knows(key tree.Hash) bool {
	return slices.ContainsFunc(c.earlier, func(r Receipt) bool { return r.Key == key }) || c.gate.Recall(c.memoKey(key), memoAge) != nil
}

// runAfresh runs a command whatever is known, or takes its run from the
// background, and records the result.
func (e *executor) runAfresh(ctx context.Context, r Receipt, patch workspace.Patch) (*trial, error) {
	run := e.background.runs[r.Key]
	delete(e.background.runs, r.Key)
	if run == nil {
		run = func() (*trial, error) { return e.run(ctx, r, patch, nil) }
	}
	t, err := run()
	if err != nil {
		return nil, err
	}
	if err := e.record(t); err != nil {
		return nil, err
	}
	if r.Tree == Baseline && t.Took > quickRun {
		if err := e.closeUntaken(); err != nil {
			return nil, err
		}
	}
	if t.reusable() && !e.use.live() && (r.Tree == Baseline || r.Tree == Final) { // Today's final source is tomorrow's baseline.
		memo, _ := json.Marshal(memo{t.Receipt, t.report, t.output}) // store has encoded all of it.
		e.gate.Remember(e.memoKey(r.Key), memo)
	}
	return t, nil
}

// A memo is a trial as it is remembered between runs.
type memo struct {
	Receipt Receipt
	Report  runner.Report
	Output  []byte
}

// memoKey adds to a receipt's key what can differ between runs of pawl.
func (c *Checker) memoKey(key tree.Hash) string {
	return fmt.Sprintf("check %v %q %v %q", key, c.gate.Workspace, c.workspace.Surroundings(), c.env())
}

// recall returns what an earlier run of pawl remembered for key, or nil.
func (c *Checker) recall(key tree.Hash) *trial {
	var m memo
	if json.Unmarshal(c.gate.Recall(c.memoKey(key), memoAge), &m) != nil {
		return nil
	}
	m.Receipt.Tree, m.Receipt.Recalled = Baseline, true
	return newTrial(m.Receipt, m.Report, m.Output)
}
