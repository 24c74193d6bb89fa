package workspace

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/secret"
	"pawl/internal/tree"
)

// A Report is what the run has just done to the workspace.
type Report struct {
	Changed  []tree.Path // source files
	Restored []tree.Path // the user's work, which it would have destroyed
}

// Add returns the reports of two looks as one.
func (r Report) Add(later Report) Report {
	return Report{append(r.Changed, later.Changed...), append(r.Restored, later.Restored...)}
}

// observe takes in what the camera saw. What the run destroyed is put back and
// never enters the history; if a live process destroys it again, it stays owed.
func (w *Workspace) observe(ctx context.Context, thread *journal.Thread, by Author, seen []tree.Change) (report Report, err error) {
	changes := w.differences(seen)
	if by == Run {
		if losses := w.losses(changes); len(losses) > 0 {
			if report.Restored, err = w.restore(thread, losses); err != nil {
				return report, err
			}
			if seen, err = w.camera.Look(nil); err != nil {
				return report, err
			}
			changes = w.differences(seen)
			changes = slices.DeleteFunc(changes, w.isLoss(w.heirs(changes)))
		}
	}
	if len(changes) == 0 {
		return report, nil
	}
	// An interrupt must not cost the history its record of what has happened.
	if err := w.keepCommitted(context.WithoutCancel(ctx), thread, changes); err != nil {
		return report, err
	}
	var moves Moved
	heirs := w.heirs(changes)
	for i, c := range changes {
		delete(w.owed, c.Path)
		if by == User && c.After.IsFile() && !w.picture.find(c.Path).Exists() && w.spans[c.Path] == nil && secret.IsEnvFile(c.Path.Base()) {
			changes[i].Standing, c.Standing = Secret, Secret
		}
		if c.Standing == Secret {
			w.learnSecrets(c.Path)
		} else if c.Standing.IsSource() || by == User {
			w.keep(thread, c.Path, c.After)
		}
		if c.Standing.IsSource() && (c.Before.IsFile() || c.After.IsFile()) {
			w.source, report.Changed = tree.Hash{}, append(report.Changed, c.Path)
		}
		if _, theirs := w.users(c.Path); by == Run && theirs && c.Before.IsFile() && !c.After.IsFile() && heirs(c) != "" {
			moves = append(moves, Move{c.Path, heirs(c)})
		}
	}
	if w.note(thread, Changed{by, changes}); moves != nil {
		w.note(thread, moves)
	}
	if by == User {
		report.Changed = nil
	}
	return report, nil
}

// differences returns how the camera's picture differs from the history, at the
// paths just seen and at those still owed.
func (w *Workspace) differences(seen []tree.Change) (changes []Change) {
	for _, c := range seen {
		w.owed[c.Path] = true
	}
	for _, path := range slices.Sorted(maps.Keys(w.owed)) {
		c := Change{tree.Change{Path: path, Before: w.known(path), After: w.camera.Entry(path)}, w.eye.standing(path)}
		if last, ok := w.now[path]; ok && (last.Standing == Secret || !c.After.Exists()) {
			c.Standing = last.Standing
		}
		if c.Before == c.After {
			delete(w.owed, path)
		} else {
			changes = append(changes, c)
		}
	}
	return changes
}

// users returns the uncommitted work that the user has at path, which may be a
// deletion.
func (w *Workspace) users(path tree.Path) (tree.Entry, bool) {
	if w.moved[path] {
		return tree.Entry{}, false
	}
	if entry, ok := w.theirs[path]; ok {
		return entry, true
	}
	it := w.picture.find(path)
	return it.Entry, it.Standing == Uncommitted || it.Standing == Ignored || w.Baseline.versions(path) != nil
}

// heirs returns a function that names where a deleted file's content survives
// among the files that the run has written, if anywhere.
func (w *Workspace) heirs(changes []Change) func(Change) tree.Path {
	var byHash map[tree.Hash][]tree.Path
	taken := map[tree.Path]tree.Path{}
	return func(deleted Change) tree.Path {
		if byHash == nil {
			byHash = map[tree.Hash][]tree.Path{}
			for _, c := range slices.Concat(w.net(), changes) {
				if now := w.camera.Entry(c.Path); c.Standing <= Ignored && now.IsFile() && !slices.Contains(byHash[now.Hash], c.Path) {
					byHash[now.Hash] = append(byHash[now.Hash], c.Path)
				}
			}
		}
		// Each copy stands in for one file: ten empty files did not all move to one.
		if copies := byHash[deleted.Before.Hash]; taken[deleted.Path] == "" && len(copies) > 0 {
			taken[deleted.Path], byHash[deleted.Before.Hash] = copies[0], copies[1:]
		}
		return taken[deleted.Path]
	}
}

func (w *Workspace) isLoss(heirs func(Change) tree.Path) func(Change) bool {
	return func(c Change) bool {
		if c.Standing == Guarded {
			// A new object is harmless, and may be a commit that the user has just made.
			_, object, _ := strings.Cut(string(c.Path), "/objects/")
			return c.Before.Exists() || object == "" || strings.HasPrefix(object, "info/")
		}
		theirs, uncommitted := w.users(c.Path)
		if !uncommitted || c.Standing > Ignored || slices.ContainsFunc(w.shifts[len(w.shifts)-1].MayRemove, c.Path.Within) {
			return false
		}
		switch {
		case c.Before.IsFile() && !c.After.IsFile():
			return theirs.IsFile() && heirs(c) == ""
		case c.Before.Mode.IsDir() && !c.After.Exists():
			return w.picture.find(c.Path).Exists() && !w.picture.holdsAnythingIn(c.Path)
		case !c.After.IsFile() || c.After.Hash == c.Before.Hash || c.After.Hash == theirs.Hash:
			return false
		}
		emptied := c.After.Size == 0 && theirs.IsFile() && c.Standing.IsSource()
		baseline := w.picture.find(c.Path)
		return emptied || slices.Contains(w.Baseline.versions(c.Path), c.After.Blob.String()) ||
			baseline.Standing == Committed && baseline.Hash == c.After.Hash
	}
}

// losses returns the changes that destroy the user's work, and those that
// removed the folders it was in.
func (w *Workspace) losses(changes []Change) (losses []Change) {
	isLoss, needed := w.isLoss(w.heirs(changes)), map[tree.Path]bool{}
	lost := make([]bool, len(changes))
	for i, c := range changes {
		if lost[i] = isLoss(c); lost[i] && c.Before.Exists() {
			for dir := c.Path.Dir(); dir != "."; dir = dir.Dir() {
				needed[dir] = true
			}
		}
	}
	for i, c := range changes {
		if lost[i] || needed[c.Path] && c.Before.Mode.IsDir() {
			losses = append(losses, c)
		}
	}
	return losses
}

// restore puts losses back, and returns the files among them.
func (w *Workspace) restore(thread *journal.Thread, losses []Change) (restored []tree.Path, err error) {
	names := make([]string, 0, len(losses))
	for _, c := range losses {
		names = append(names, string(c.Path))
	}
	err = w.gate.Change(thread, gate.Restore, strings.Join(names, "\n"), w.gate.Workspace, func(f gate.Folder) error {
		// Children come first, so that a folder is left with its own mode.
		for _, c := range slices.Backward(losses) {
			err := w.put(f, c.Path, c.Before)
			if theirs, _ := w.users(c.Path); errors.Is(err, journal.ErrNoBlob) {
				err = w.put(f, c.Path, theirs) // The run's edits to it were not kept.
			}
			if errors.Is(err, journal.ErrNoBlob) {
				w.note(thread, Changed{Run, []Change{c}}) // It came after the baseline, and was too large.
			} else if err != nil {
				return err
			} else if c.Before.IsFile() || c.After.IsFile() {
				restored = append(restored, c.Path)
			}
		}
		return nil
	})
	slices.Reverse(restored)
	return restored, err
}

// put makes path in f what e describes.
func (h *History) put(f gate.Folder, path tree.Path, e tree.Entry) error {
	if !e.Exists() {
		return f.Remove(path)
	}
	content, err := h.Content(path, e)
	if err != nil {
		return err
	}
	return f.Put(path, e.Mode, content)
}
