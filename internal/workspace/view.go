package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/toolchain"
	"pawl/internal/tree"
)

// A Patch turns the workspace into another tree. The journal must hold the
// content of its entries; a zero entry removes a path.
type Patch map[tree.Path]tree.Entry

// Fingerprint names the source with patch laid over it.
func (w *Workspace) Fingerprint(patch Patch) tree.Hash {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(patch) == 0 && w.source != (tree.Hash{}) {
		return w.source
	}
	whole := Patch{}
	for path, c := range w.now {
		if c.Standing.IsSource() {
			whole[path] = c.After
		}
	}
	maps.Copy(whole, patch)
	fingerprint := w.picture.fingerprint(whole)
	if len(patch) == 0 {
		w.source = fingerprint
	}
	return fingerprint
}

// Surroundings names what a check could read in the workspace beside the source:
// ignored files by content, and dependency folders by when they last changed.
func (w *Workspace) Surroundings() tree.Hash {
	w.mu.Lock()
	defer w.mu.Unlock()
	sum := sha256.New()
	for _, it := range w.beside() {
		if info, err := os.Lstat(w.abs(it.Path)); err == nil && it.Mode.IsDir() && toolchain.Dependencies(it.Path.Base()) {
			fmt.Fprintln(sum, it.Path, changedAt(info).UnixNano())
		} else if it.Standing != Regenerable && it.Standing != Guarded {
			fmt.Fprintln(sum, it.Path, it.Hash)
		}
	}
	return tree.Hash(sum.Sum(nil))
}

// beside returns what is no source and did not come from the run.
func (w *Workspace) beside() (items []item) {
	for _, it := range w.picture {
		if _, replaced := w.theirs[it.Path]; !it.Standing.IsSource() && !replaced {
			items = append(items, it)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(w.theirs)) {
		if it := (item{path, w.theirs[path], w.now[path].Standing}); !it.Standing.IsSource() && it.Exists() {
			items = append(items, it)
		}
	}
	return items
}

// Hidden returns the patch that takes back all that the run has done outside
// its diff: to ignored files, and inside dependency and build folders. Those
// have no snapshot, so a file that was touched during a shift is removed.
func (w *Workspace) Hidden() Patch {
	w.mu.Lock()
	defer w.mu.Unlock()
	hidden := Patch{}
	for _, c := range w.net() {
		switch {
		case c.Standing == Ignored && c.Before.Blob != tree.BlobID{}:
			hidden[c.Path] = c.Before
		case c.Standing == Guarded, c.Before.Mode.IsDir():
		case !c.Standing.IsSource():
			hidden[c.Path] = tree.Entry{}
		}
	}
	if len(w.shifts) == 0 {
		return hidden
	}
	for _, it := range w.beside() {
		if w.isSealed(it.Path) && !w.Baseline.GitGuarded || it.Path.Base() == ".git" || !it.Mode.IsDir() || it.Standing != Regenerable && it.Standing != Bulky {
			continue
		}
		for _, inside := range gate.Sift(w.abs(it.Path), w.duringShift) { // What cannot be examined is not trusted either.
			hidden[tree.Path(path.Join(string(it.Path), string(inside)))] = tree.Entry{}
		}
	}
	return hidden
}

func (w *Workspace) duringShift(at time.Time) bool {
	return slices.ContainsFunc(w.shifts, func(s shift) bool {
		return !at.Before(s.At) && (s.end.IsZero() || !at.After(s.end.Add(clockTick)))
	})
}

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
	if err := w.lay(cage.View(), patch); err != nil {
		return nil, errors.Join(fmt.Errorf("prepare a view of the workspace: %w", err), cage.Close())
	}
	return cage, nil
}

func (w *Workspace) lay(view gate.Folder, patch Patch) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	empty := map[tree.Path]bool{} // folders that exist only for what is not in this tree
	for _, c := range w.net() {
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
