package workspace

import (
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// applying is the effect of Apply.
const applying gate.Effect = "apply"

// Apply makes the user's folder gain what an isolated run's source has gained,
// merged with their edits since the baseline. If the plan that it returns has
// Conflicts, nothing was written. Calling it again finishes what a crash cut
// short. For a run that is not isolated it does nothing.
func (w *Workspace) Apply(thread *journal.Thread) (Plan, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.Baseline.Isolated {
		return Plan{}, nil
	}
	if err := w.store.use(thread); err != nil {
		return Plan{}, err
	}
	gains := w.gains(w.manifest)
	for _, changes := range gains {
		if c := changes[0]; c.Standing == Ignored {
			w.snapshotAfter(thread, c)
		}
	}
	plan, err := w.planApply(w.origin, gains)
	if err != nil || len(plan.Conflicts) > 0 {
		return plan, err
	}
	return plan, w.carryOut(w.origin, thread, applying, plan, Applied{plan.Changes})
}

// planApply plans to make gains in the gate's workspace. Unlike an undo it is all
// or nothing, so what it would have to skip is a conflict.
func (h *History) planApply(g *gate.Gate, gains changesByPath) (Plan, error) {
	plan, err := h.plan(g.Workspace, gains, g.Limits.SnapshotFile)
	plan.Conflicts, plan.Skipped = append(plan.Conflicts, plan.Skipped...), nil
	return plan, err
}

// gains returns what there is to apply: how the run's copy differs from its
// baseline in the source, and where the user's own ignored files have been moved
// or removed. The folders that a new file needs come with it.
func (h *History) gains(baseline manifest) changesByPath {
	gains := changesByPath{}
	gain := func(path tree.Path) {
		c, changed := h.latest[path]
		c.Before = baseline.find(path).Entry
		if changed && c.Before != c.After {
			gains[path] = []Change{c}
		}
	}
	for path, c := range h.latest {
		_, movedHere := h.byUser[path]
		removed := !c.After.IsFile() && baseline.find(path).Exists()
		if c.Standing.IsSource() || c.Standing == Ignored && (movedHere || removed) {
			gain(path)
			for dir := path.Dir(); c.After.Exists() && dir != "."; dir = dir.Dir() {
				gain(dir)
			}
		}
	}
	return gains
}
