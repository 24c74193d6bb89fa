package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/tree"
)

// A Patch turns the workspace into another tree. The journal must hold the
// content of its entries; a zero entry removes a path.
type Patch map[tree.Path]tree.Entry

// View opens a cage on a throwaway view of the workspace, at its own path, with
// each patch laid over it in turn.
func (w *Workspace) View(ctx context.Context, thread *journal.Thread, patches ...Patch) (*gate.Cage, error) {
	cage, err := w.openView(ctx, thread)
	if err != nil {
		return nil, err
	}
	patch := Patch{}
	for _, p := range patches {
		maps.Copy(patch, p)
	}
	if err := w.applyPatch(cage.View(), patch); err != nil {
		return nil, errors.Join(fmt.Errorf("prepare a view of the workspace: %w", err), cage.Close())
	}
	return cage, nil
}

// Rewind takes all that the run has written out of a copy of the workspace. It
// is complete only while no role's process is alive, as at a role's start.
func (w *Workspace) Rewind(private gate.Folder) error {
	patch := w.Hidden()
	for _, change := range w.Changes() {
		patch[change.Path] = change.Before
	}
	return w.applyPatch(private, patch)
}

// applyPatch lays patch over a view, and removes the folders that exist only for
// files that the patched tree lacks.
func (w *Workspace) applyPatch(view gate.Folder, patch Patch) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	empty := map[tree.Path]bool{} // folders that exist only for what is not in this tree
	for _, c := range w.netChanges() {
		if _, patched := patch[c.Path]; c.After.Mode.IsDir() && !c.Before.Exists() {
			empty[c.Path] = true
		} else if !patched && c.Standing.IsSource() && c.After.IsFile() && !c.After.IsLink() {
			// The run may have put the file's time back, to keep an older build in use.
			_ = view.Touch(c.Path) // If it has gone, the fingerprint will say so.
		}
	}
	for _, path := range slices.Sorted(maps.Keys(patch)) {
		if patch[path].Exists() {
			if err := w.put(view, path, patch[path]); err != nil {
				return err
			}
			continue
		}
		if err := view.RemoveAll(path); err != nil {
			return err
		}
		for dir := path.Dir(); w.Baseline.Against && dir != "."; dir = dir.Dir() {
			empty[dir] = true
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(empty))) {
		if !patch[dir].Exists() {
			_ = view.Remove(dir) // One that holds a mount stays, and is harmless.
		}
	}
	return nil
}

func (w *Workspace) openView(ctx context.Context, thread *journal.Thread) (*gate.Cage, error) {
	return cmp.Or(w.granted.Load(), w.gate).Cage(ctx, thread, w.fence(true))
}

// Granting calls do, and gives the views that are opened meanwhile more grants.
// No role may be at work in the workspace itself.
func (w *Workspace) Granting(more policy.Grants, do func() error) error {
	w.granted.Store(w.gate.With(more))
	defer w.granted.Store(nil)
	return do()
}
