package workspace

import (
	"fmt"
	"os"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/toolchain"
	"pawl/internal/tree"
)

// cleaning is the effect of Clean.
const cleaning gate.Effect = "clean"

// A Product is something that the run has made in the workspace, outside the source.
type Product struct {
	Path tree.Path
	// Temporary means that it is a build's output, which nobody else has touched.
	Temporary bool
}

// Products returns the outermost of what the run has made and ignore rules hide.
func (w *Workspace) Products() (products []Product) {
	w.mu.Lock()
	defer w.mu.Unlock()
	made := map[tree.Path]bool{}
	for _, c := range w.netChanges() { // A folder comes before what it holds.
		if c.Standing.IsSource() || c.Standing == Guarded || c.Before.Exists() {
			continue
		}
		made[c.Path] = true
		if made[c.Path.Dir()] {
			continue
		}
		_, theirs := w.byUser[c.Path]
		products = append(products, Product{c.Path, c.Standing == Regenerable && !toolchain.Dependencies(c.Path.Base()) && !theirs})
	}
	return products
}

// Clean removes one product by its exact path, and sees that it has gone.
func (w *Workspace) Clean(thread *journal.Thread, path tree.Path) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.gate.Change(thread, cleaning, string(path), w.gate.Workspace, func(f gate.Folder) error { return f.RemoveAll(path) }); err != nil {
		return err
	}
	if _, err := os.Lstat(w.abs(path)); err == nil {
		return fmt.Errorf("%s is still there", path)
	}
	seen, err := w.camera.Look(nil)
	if err == nil {
		_, err = w.observe(thread, func(c Change) Author {
			if c.Path.Within(path) {
				return Run
			}
			return User
		}, seen)
	}
	return err
}
