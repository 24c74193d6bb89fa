// Package workspace keeps the user's folder safe and knows who changed it.
//
// Before any edit it takes a baseline: every path, with a snapshot of whatever
// git could not give back. From then on each change is attributed, by when the
// camera saw it, to the run or to the user. The run cannot destroy uncommitted
// work: that is put back at once, and what has no snapshot is read-only.
//
// All that a Workspace knows is in the journal, so another process can reopen it.
package workspace

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// A Workspace is the folder of one run. It is safe for concurrent use.
type Workspace struct {
	gate *gate.Gate
	eye  *eye

	mu sync.Mutex
	*History
	camera    *gate.Camera
	picture   manifest           // the baseline
	owed      map[tree.Path]bool // seen to differ from the history, and not yet in it
	stored    int64              // bytes of snapshots staged by this process
	source    tree.Hash          // the fingerprint, or zero if it must be taken again
	recovered Report
}

// Reopen returns the workspace of a run that has a baseline. What changed while
// no process was watching is the run's only if one of its effects was unsettled.
func Reopen(ctx context.Context, g *gate.Gate, thread *journal.Thread) (*Workspace, error) {
	history, err := Load(thread.Journal(), g.Run)
	if err != nil {
		return nil, err
	}
	w := &Workspace{gate: g, History: history, owed: map[tree.Path]bool{}}
	if w.picture, err = loadManifest(w.journal, w.Baseline.Manifest); err != nil {
		return nil, err
	}
	w.eye = newEye(g, w.Baseline.GitGuarded, w.picture)
	w.eye.rules.restore(w.Baseline.Prefix, w.Baseline.Rules)
	if w.camera, err = g.Watch(ctx, g.Workspace, w.eye.sight); err != nil {
		return nil, err
	}
	if err := w.catchUp(ctx, thread); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *Workspace) catchUp(ctx context.Context, thread *journal.Thread) (err error) {
	suspect := func(path tree.Path) {
		if w.known(path) != w.camera.Entry(path) {
			w.owed[path] = true
		}
	}
	for path := range w.camera.Files() {
		suspect(path)
	}
	for _, item := range w.picture {
		suspect(item.Path)
	}
	for path := range w.now {
		suspect(path)
	}
	for _, path := range w.Baseline.Masked {
		w.learnSecrets(path)
	}
	for _, path := range w.masked {
		w.learnSecrets(path)
	}
	author := User
	if w.Interrupted() {
		unsettled, err := gate.Unsettled(w.journal, journal.Query{Run: w.gate.Run, Sender: w.shifts[len(w.shifts)-1].sender})
		if err != nil {
			return err
		}
		if unsettled {
			author = Run
		}
	}
	if w.recovered, err = w.observe(ctx, thread, author, nil); err != nil {
		return err
	}
	if w.Interrupted() {
		w.note(thread, Left{fileClock()})
	}
	return thread.Record()
}

// Recovered returns what the run did to the workspace after its last record,
// as Reopen found it.
func (w *Workspace) Recovered() Report { return w.recovered }

// Close stops watching.
func (w *Workspace) Close() { w.camera.Close() }

// Holds reports whether path exists, as far as the camera has seen.
func (w *Workspace) Holds(path tree.Path) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.known(path).Exists()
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
	fence := gate.Fence{View: view, ReadOnly: slices.Clone(w.Baseline.GitDirs)}
	for _, path := range w.Masked() {
		fence.Secret = append(fence.Secret, w.abs(path))
	}
	if !view {
		for _, path := range w.Baseline.Sealed {
			fence.ReadOnly = append(fence.ReadOnly, w.abs(path))
		}
	}
	return fence
}

func (w *Workspace) abs(path tree.Path) string { return filepath.Join(w.gate.Workspace, string(path)) }
