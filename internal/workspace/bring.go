package workspace

import (
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// A Result is the source that a run on another machine has left.
type Result struct{ w *Workspace }

// Result reads what h says the run has left, and refuses a path that no source has.
func (h *History) Result() (Result, error) {
	for path, c := range h.now {
		if err := checkForeign(path, c.After.Mode); err != nil && c.Standing <= Ignored {
			return Result{}, err
		}
	}
	picture, err := loadManifest(h.journal, h.Baseline.Manifest)
	return Result{&Workspace{History: h, picture: picture}}, err
}

// Source computes the result's fingerprint from its baseline and its changes.
func (r Result) Source() tree.Hash { return r.w.Fingerprint(nil) }

// Bring is Apply for the gate's workspace. If dry is set it only plans.
func (r Result) Bring(g *gate.Gate, thread *journal.Thread, dry bool) (Plan, error) {
	plan, err := r.w.plan(g.Workspace, r.w.gains(), g.Limits.SnapshotFile)
	if plan.Conflicts, plan.Skipped = append(plan.Conflicts, plan.Skipped...), nil; err != nil || dry || len(plan.Conflicts) > 0 {
		return plan, err
	}
	return plan, r.w.carryOut(g, thread, applying, plan, Applied{plan.Changes})
}
