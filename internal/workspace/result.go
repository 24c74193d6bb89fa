package workspace

import (
	"errors"
	"maps"
	"slices"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// A Result is the source that a run on another machine has left.
type Result struct {
	history  *History
	baseline manifest
}

// Result reads what h says the run has left, and refuses a path that no source has.
func (h *History) Result() (Result, error) {
	for path, c := range h.latest {
		if err := checkForeign(path, c.After.Mode); err != nil && c.Standing.isSourceOrIgnored() {
			return Result{}, err
		}
	}
	baseline, err := loadManifest(h.journal, h.Baseline.Manifest)
	return Result{h, baseline}, err
}

// Source computes the result's fingerprint from its baseline and its changes.
func (r Result) Source() tree.Hash { return r.baseline.fingerprint(r.history.sourcePatch()) }

// Bring is Apply for the gate's workspace. If dry is set it only plans.
func (r Result) Bring(g *gate.Gate, thread *journal.Thread, dry bool) (Plan, error) {
	plan, err := r.history.planApply(g, r.history.gains(r.baseline))
	if err != nil || dry || len(plan.Conflicts) > 0 {
		return plan, err
	}
	return plan, r.history.carryOut(g, thread, applying, plan, Applied{plan.Changes})
}

// Rebuild brings dir from the baseline to the last source that h has recorded.
// It returns what the run had there that no snapshot holds, such as ignored files.
func (h *History) Rebuild(dir string) (lacking []tree.Path, _ error) {
	paths := slices.Sorted(maps.Keys(h.latest))
	err := gate.Publish(dir, func(f gate.Folder) error {
		for _, path := range slices.Backward(paths) {
			c := h.latest[path]
			if !c.Standing.IsSource() {
				if c.After.Exists() && h.latest[path.Dir()].Standing.IsSource() {
					lacking = append(lacking, path)
				}
				continue
			}
			if err := checkForeign(path, c.After.Mode); err != nil {
				return err
			}
			if err := h.put(f, path, c.After); errors.Is(err, journal.ErrNoBlob) {
				lacking = append(lacking, path)
			} else if err != nil {
				return err
			}
		}
		return nil
	})
	slices.Reverse(lacking)
	return lacking, err
}
