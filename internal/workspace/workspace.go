// Package workspace keeps the user's folder safe and knows who changed it.
//
// Before any edit it takes a baseline: every path, with a snapshot of whatever
// git could not give back. From then on each change is attributed, by when the
// camera saw it, to the run or to the user. The run cannot destroy uncommitted
// work: that is put back at once, and what has no snapshot is read-only.
//
// A survey takes the baseline, and the classifier gives each path its Standing.
// A role works at a Desk, which observes each effect: it restores the losses, and
// enters the rest in the History. A Plan carries the History's changes into the
// user's folder, or out again; a Parcel carries the source to another machine.
//
// All that a Workspace knows, but for secrets, is in the journal, so another
// process can reopen it.
package workspace

import (
	"slices"
	"sync"
	"sync/atomic"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// A Workspace is the folder of one run. It is safe for concurrent use.
type Workspace struct {
	gate       *gate.Gate
	origin     *gate.Gate                // of the user's own folder, which is gate's unless the run is isolated
	granted    atomic.Pointer[gate.Gate] // opens the views instead of gate, during Granting
	classifier *classifier
	store      *store
	heartbeat  heartbeat

	mu sync.Mutex
	*History
	camera       *gate.Camera
	manifest     manifest           // every path of the baseline
	pending      map[tree.Path]bool // seen to differ from the history, and not yet in it
	secrets      map[tree.Path]file // the only copy of each masked file
	maskedInCage []tree.Path        // the secrets that the role at work cannot reach
	source       tree.Hash          // the fingerprint, or zero if it must be taken again
	cageChecked  bool               // this process's cages are known to suit the baseline
	recovered    Report
}

func newWorkspace(g, origin *gate.Gate, thread *journal.Thread, history *History) *Workspace {
	w := &Workspace{gate: g, origin: origin, History: history, pending: map[tree.Path]bool{}, secrets: map[tree.Path]file{}}
	w.classifier = &classifier{gate: g, standings: map[tree.Path]Standing{}}
	w.store = &store{w: w, staged: thread}
	history.flush = w.store.flush
	return w
}

// Gate returns the gate that opens the workspace's cages. For an isolated run
// its Workspace is the copy.
func (w *Workspace) Gate() *gate.Gate { return w.gate }

// Close stops watching. Call it after closing every cage, and before the journal.
func (w *Workspace) Close() {
	w.heartbeat.stop()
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
	it := w.manifest.find(path)
	return it.IsFile() && !it.IsLink() && it.Standing == Committed
}

// known returns what the history says is at path.
func (w *Workspace) known(path tree.Path) tree.Entry {
	if change, ok := w.latest[path]; ok {
		return change.After
	}
	return w.manifest.find(path).Entry
}

// fence returns what a cage, for a view or for the workspace itself, must keep
// read-only or hide.
func (w *Workspace) fence(view bool) gate.Fence {
	w.mu.Lock()
	defer w.mu.Unlock()
	readOnly, masked := w.Baseline.Repositories, slices.Concat(w.Baseline.Masked, w.masked)
	if !view {
		w.maskedInCage = masked
		readOnly = slices.Concat(readOnly, w.Baseline.Sealed, w.sealedSince())
	}
	return gate.Fence{
		View:     view,
		ReadOnly: append(under(w.origin.Workspace, w.Baseline.GitDirs), under(w.gate.Workspace, readOnly)...),
		Secret:   under(w.gate.Workspace, masked),
	}
}
