package workspace

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"pawl/internal/gate"
	"pawl/internal/toolchain"
	"pawl/internal/tree"
)

// Hidden returns the patch that takes back all that the run has done outside
// its diff: to ignored files, and inside dependency and build folders. Those
// have no snapshot, so a file that was touched during a shift is removed.
func (w *Workspace) Hidden() Patch {
	w.mu.Lock()
	defer w.mu.Unlock()
	hidden := Patch{}
	for _, c := range w.netChanges() {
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
	for _, it := range w.outsideSource() {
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

// Surroundings names what a check could read in the workspace beside the source:
// ignored files by content, and dependency folders by when they last changed.
func (w *Workspace) Surroundings() tree.Hash {
	w.mu.Lock()
	defer w.mu.Unlock()
	sum := sha256.New()
	for _, it := range w.outsideSource() {
		if info, err := os.Lstat(w.abs(it.Path)); err == nil && it.Mode.IsDir() && toolchain.Dependencies(it.Path.Base()) {
			fmt.Fprintln(sum, it.Path, changedAt(info).UnixNano())
		} else if it.Standing != Regenerable && it.Standing != Guarded {
			fmt.Fprintln(sum, it.Path, it.Hash)
		}
	}
	return tree.Hash(sum.Sum(nil))
}

// outsideSource returns the user's paths that are not source, from the baseline or
// since.
func (w *Workspace) outsideSource() (items []item) {
	for _, it := range w.manifest {
		if _, replaced := w.byUser[it.Path]; !it.Standing.IsSource() && !replaced {
			items = append(items, it)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(w.byUser)) {
		if it := (item{path, w.byUser[path], w.latest[path].Standing}); !it.Standing.IsSource() && it.Exists() {
			items = append(items, it)
		}
	}
	return items
}
