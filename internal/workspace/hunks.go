package workspace

import (
	"errors"
	"maps"
	"slices"

	"pawl/internal/tree"
)

// hunks are what the run has changed in one file and not yet committed.
type hunks struct {
	path     tree.Path
	from, to file
	fault    error // why they cannot be told, if they cannot
}

// uncommittedHunks returns the run's whole change, and the part of it that no
// earlier commit of the run holds.
func (w *Workspace) uncommittedHunks() (all []tree.Change, fresh []hunks, err error) {
	if err := w.checkDelivered(); err != nil {
		return nil, nil, err
	}
	all = w.History.Changes()
	earlier, now := map[tree.Path]tree.Change{}, map[tree.Path]tree.Change{}
	for _, c := range w.landed.Changes {
		current := fileOnly(w.known(c.Path)) // The run may have taken its change back.
		earlier[c.Path], now[c.Path] = c, tree.Change{Path: c.Path, Before: current, After: current}
	}
	for _, c := range all {
		now[c.Path] = c
	}
	for _, path := range slices.Sorted(maps.Keys(now)) {
		h, err := w.hunksOf(now[path], earlier[path])
		h.fault = err
		if err != nil || h.from.Entry != h.to.Entry {
			fresh = append(fresh, h)
		}
	}
	return all, fresh, nil
}

// checkDelivered fails unless the run's change is in the user's folder.
func (w *Workspace) checkDelivered() error {
	switch {
	case w.Baseline.Against:
		return errors.New("a review has no change of its own to commit")
	case len(w.undos)%2 == 1:
		return cannotCommit("run pawl undo again to bring it back, and resume", "the run's change has been undone")
	case !w.Baseline.Isolated || len(w.applied) > 0:
		return nil
	}
	plan, err := w.plan(w.origin.Workspace, w.gains(w.manifest), w.gate.Limits.SnapshotFile)
	if err == nil && len(plan.Changes)+len(plan.Conflicts) > 0 {
		return cannotCommit("apply it first", "the run's change is not in your folder")
	}
	return err
}

// hunksOf returns c less what has been committed of it. It fails with
// errConflict if c holds lines of the user's.
func (w *Workspace) hunksOf(c, committed tree.Change) (h hunks, err error) {
	h.path = c.Path
	if h.to, err = w.load(c.Path, c.After); err != nil {
		return h, err
	}
	if h.from, err = w.load(c.Path, c.Before); err != nil {
		return h, err
	}
	if _, touched := w.byUser[c.Path]; touched && c.Before != c.After && c.After.Exists() {
		replayed := h.from
		for _, span := range w.byRun[c.Path] {
			span.Before, span.After = fileOnly(span.Before), fileOnly(span.After)
			if replayed, err = w.replay(replayed, span); err != nil {
				return h, err
			}
		}
		if replayed.Hash != h.to.Hash || w.movedTo[c.Path] {
			return h, errConflict
		}
	}
	if committed.Path != "" {
		h.from, err = w.replay(h.from, Change{Change: committed})
	}
	return h, err
}

func (h *History) load(path tree.Path, e tree.Entry) (file, error) {
	content, err := h.Content(path, e)
	return file{e, content}, err
}
