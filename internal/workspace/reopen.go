package workspace

import (
	"context"
	"maps"
	"os"
	"slices"
	"time"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// Reopen returns the workspace of a run that has a baseline. What changed while
// no process was watching is the run's only if one of its effects was unsettled.
// g is the gate of the user's own folder, also if the run is isolated.
func Reopen(ctx context.Context, g *gate.Gate, thread *journal.Thread) (*Workspace, error) {
	history, err := Load(thread.Journal(), g.Run)
	if err != nil {
		return nil, err
	}
	inner := g
	if b := history.Baseline; b.Isolated {
		if inner, err = gateOfCopy(g, b.Lent); err != nil {
			return nil, err
		}
	}
	w := newWorkspace(inner, g, thread, history)
	if err = w.watchAgain(ctx); err == nil {
		err = w.catchUp(thread)
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// watchAgain opens a camera that sees each path as the earlier ones did.
func (w *Workspace) watchAgain(ctx context.Context) (err error) {
	b := &w.Baseline
	if w.manifest, err = loadManifest(w.journal, b.Manifest); err != nil {
		return err
	}
	w.classifier.guardsGit = func() bool { return b.GitGuarded }
	w.classifier.manifest, w.classifier.repositories, w.classifier.recorded = w.manifest, b.Repositories, w.latest
	w.classifier.rules.restore(b.Prefix, b.Rules)
	w.camera, err = w.gate.Watch(ctx, w.gate.Workspace, w.classifier.sight)
	w.classifier.recorded = nil
	return err
}

// Recovered returns what the run did to the workspace after its last record,
// as Reopen found it.
func (w *Workspace) Recovered() Report { return w.recovered }

// catchUp attributes all that has changed since the history's last entry, and ends
// a shift that a crash left open.
func (w *Workspace) catchUp(thread *journal.Thread) (err error) {
	for path, entry := range w.camera.Files() {
		if w.known(path) != entry {
			w.pending[path] = true
		}
	}
	for _, it := range w.manifest {
		if !w.camera.Entry(it.Path).Exists() {
			w.pending[it.Path] = true
		}
	}
	for path := range w.latest {
		w.pending[path] = true
	}
	w.maskedInCage = w.Masked()
	for _, path := range w.maskedInCage {
		w.learnSecrets(path)
	}
	if !w.Interrupted() {
		if _, err := w.observe(thread, User.made, nil); err != nil {
			return err
		}
		return thread.Record()
	}

	w.store.want(thread, slices.Collect(maps.Keys(w.latest))...)
	last, by := w.shifts[len(w.shifts)-1], User.made
	death := deadBy(w.gate, last.At)
	if unsettled, err := gate.Unsettled(w.journal, journal.Query{Run: w.gate.Run, Sender: last.sender}); err != nil {
		return err
	} else if unsettled {
		// Nothing caged outlives pawl, so what was written later is the user's.
		later, changes := map[tree.Path]bool{}, w.differences()
		isLoss := w.lossTest(w.relocations(changes))
		for _, c := range changes {
			info, err := os.Lstat(w.abs(c.Path))
			later[c.Path] = err == nil && changedAt(info).After(death) && (c.Standing == Guarded || !isLoss(c))
		}
		by = func(c Change) Author {
			if later[c.Path] {
				return User
			}
			return Run
		}
	}
	if w.recovered, err = w.observe(thread, by, nil); err != nil {
		return err
	}
	if err := w.leave(thread, slices.MinFunc([]time.Time{death, fileClock()}, time.Time.Compare)); err != nil {
		return err
	}
	return w.store.flush()
}
