package workspace

import (
	"slices"

	"pawl/internal/gate"
	"pawl/internal/journal"
)

// Wrote reports whether the run may have changed something in the user's folder.
func (h *History) Wrote() bool {
	if len(h.applied) > 0 || h.Baseline.Isolated || h.Baseline.Against {
		return len(h.applied) > 0
	}
	return h.Interrupted() || len(h.undos) > 0 || slices.ContainsFunc(h.netChanges(), func(c Change) bool { return c.Standing != Regenerable })
}

// PlanUndo works out how to revert the run in the user's folder dir, or the last
// undo if there was one. The History of an Interrupted run lacks its last
// changes until Reopen has found them.
func (h *History) PlanUndo(dir string, maxSize int64) (Plan, error) {
	done := h.byRun
	switch {
	case len(h.undos) > 0:
		done = changesByPath{}
		done.add(h.undos[len(h.undos)-1].Changes)
	case h.Baseline.Isolated:
		done = h.applied
	case h.Baseline.Against:
		done = nil // What it judges is the user's work.
	}
	back := changesByPath{}
	for path, changes := range done {
		for _, c := range slices.Backward(changes) {
			c.Before, c.After = c.After, c.Before
			back[path] = append(back[path], c)
		}
	}
	plan, err := h.plan(dir, back, maxSize)
	plan.Redo = len(h.undos)%2 == 1
	return plan, err
}

// Undo makes a plan's Changes in the gate's workspace, whatever its Conflicts.
// It stops with ErrStale rather than overwrite what the plan did not see.
func (h *History) Undo(g *gate.Gate, thread *journal.Thread, plan Plan) error {
	return h.carryOut(g, thread, gate.Undo, plan, Undone{plan.Changes})
}
