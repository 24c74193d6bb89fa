// Package workspace keeps the user's folder safe and knows who changed it.
//
// Before any edit it takes a baseline: every path, with a snapshot of whatever
// git could not give back. From then on each change is attributed, by when the
// camera saw it, to the run or to the user. The run cannot destroy uncommitted
// work: that is put back at once, and what has no snapshot is read-only.
//
// All that a Workspace knows, but for secrets, is in the journal, so another
// process can reopen it.
package workspace

import (
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// A Workspace is the folder of one run. It is safe for concurrent use.
type Workspace struct {
	gate   *gate.Gate
	origin *gate.Gate                // of the user's own folder, which is gate's unless the run is isolated
	wider  atomic.Pointer[gate.Gate] // for views, while more is granted
	eye    *eye
	store  *store
	pulse  pulse

	mu sync.Mutex
	*History
	camera    *gate.Camera
	picture   manifest           // the baseline
	owed      map[tree.Path]bool // seen to differ from the history, and not yet in it
	secrets   map[tree.Path]file // the only copy of each masked file
	fenced    []tree.Path        // the secrets that the role at work cannot reach
	source    tree.Hash          // the fingerprint, or zero if it must be taken again
	probed    bool               // this process's cages are known to suit the baseline
	recovered Report
}

func newWorkspace(g, origin *gate.Gate, thread *journal.Thread, history *History) *Workspace {
	w := &Workspace{gate: g, origin: origin, History: history, owed: map[tree.Path]bool{}, secrets: map[tree.Path]file{}}
	w.eye = &eye{gate: g, met: map[tree.Path]Standing{}}
	w.store = &store{w: w, staged: thread}
	history.flush = w.store.flush
	return w
}

// Gate returns the gate that opens the workspace's cages. For an isolated run
// its Workspace is the copy.
func (w *Workspace) Gate() *gate.Gate { return w.gate }

// Close stops watching. Call it after closing every cage, and before the journal.
func (w *Workspace) Close() {
	w.pulse.stop()
	_ = w.store.fetch() // Reopen tries again.
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.camera != nil {
		w.camera.Close()
	}
	if w.gate != w.origin {
		_ = w.gate.Close() // The two share their scratch space, so the origin's Close reports any failure.
	}
}

// Changes returns the run's changes to source files, in order of path.
func (w *Workspace) Changes() []tree.Change {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.History.Changes()
}

// Holds reports whether path exists, as far as the camera has seen.
func (w *Workspace) Holds(path tree.Path) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.known(path).Exists()
}

// IsCommitted reports whether path was a regular file, tracked and clean, at the baseline.
func (w *Workspace) IsCommitted(path tree.Path) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	it := w.picture.find(path)
	return it.IsFile() && !it.IsLink() && it.Standing == Committed
}

// known returns what the history says is at path.
func (w *Workspace) known(path tree.Path) tree.Entry {
	if change, ok := w.now[path]; ok {
		return change.After
	}
	return w.picture.find(path).Entry
}

// Masked returns the files that hold the user's secrets.
func (w *Workspace) Masked() []tree.Path {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Concat(w.Baseline.Masked, w.masked)
}

func (w *Workspace) fence(view bool) gate.Fence {
	w.mu.Lock()
	defer w.mu.Unlock()
	readOnly, masked := w.Baseline.Repositories, slices.Concat(w.Baseline.Masked, w.masked)
	if !view {
		w.fenced = masked
		readOnly = slices.Concat(readOnly, w.Baseline.Sealed, w.sealedSince())
	}
	return gate.Fence{
		View:     view,
		ReadOnly: append(under(w.origin.Workspace, w.Baseline.GitDirs), under(w.gate.Workspace, readOnly)...),
		Secret:   under(w.gate.Workspace, masked),
	}
}

func (w *Workspace) abs(path tree.Path) string { return filepath.Join(w.gate.Workspace, string(path)) }

// under returns paths as absolute ones, beneath root.
func under(root string, paths []tree.Path) []string {
	absolute := make([]string, len(paths))
	for i, path := range paths {
		absolute[i] = filepath.Join(root, string(path))
	}
	return absolute
}

// relative is the inverse of under, for one path.
func relative(root, path string) tree.Path {
	rel, _ := filepath.Rel(root, path) // Both are absolute.
	return tree.Path(filepath.ToSlash(rel))
}
