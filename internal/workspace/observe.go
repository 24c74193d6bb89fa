package workspace

import (
	"errors"
	"maps"
	"slices"

	"pawl/internal/journal"
	"pawl/internal/tree"
)

// maxRounds keeps a process that destroys a file again and again from holding up a step.
const maxRounds = 8

// A Report is what the run has just done to the workspace.
type Report struct {
	Changed  []tree.Path // source files
	Restored []tree.Path // the user's work, which it would have destroyed; a .git stands for all within
	Lost     []tree.Path // the user's work, which neither the cage nor a snapshot could save
}

// Add returns the reports of two looks as one.
func (r Report) Add(later Report) Report {
	return Report{append(r.Changed, later.Changed...), append(r.Restored, later.Restored...), append(r.Lost, later.Lost...)}
}

// made attributes any change to a.
func (a Author) made(Change) Author { return a }

// observe takes in what the camera saw; by says whose each change is. What the run
// destroyed is put back and never enters the history. If a live process keeps
// destroying it, it stays pending for the next look.
func (w *Workspace) observe(thread *journal.Thread, by func(Change) Author, seen []tree.Change) (report Report, err error) {
	w.markPending(seen)
	if err := w.store.use(thread); err != nil {
		return report, err
	}
	changes, err := w.recordUsers(thread, by)
	if err != nil || len(changes) == 0 {
		return report, err
	}
	// Putting one file back can displace the copy in which another survived.
	for round := 0; ; round++ {
		losses := w.losses(changes)
		if len(losses) == 0 {
			break
		} else if round == maxRounds {
			changes = slices.DeleteFunc(changes, w.lossTest(w.relocations(changes)))
			break
		}
		if err := w.restore(thread, losses, &report); err != nil {
			return report, err
		}
		if seen, err = w.camera.Look(nil); err != nil {
			return report, err
		}
		w.markPending(seen)
		if changes, err = w.recordUsers(thread, by); err != nil {
			return report, err
		}
	}
	var moves Moved
	survivesAt := w.relocations(changes)
	for _, c := range changes {
		if _, theirs := w.usersWork(c.Path); theirs && c.removes() && survivesAt(c) != "" {
			moves = append(moves, Move{c.Path, survivesAt(c)})
		} else if w.isSealed(c.Path) && !w.mayRemove(c.Path) {
			report.Lost = append(report.Lost, c.Path)
		}
	}
	w.record(thread, Run, changes)
	if moves != nil {
		w.note(thread, moves)
	}
	for _, c := range changes {
		if c.Standing.IsSource() && (c.Before.IsFile() || c.After.IsFile()) {
			report.Changed = append(report.Changed, c.Path)
		}
	}
	return report, nil
}

func (w *Workspace) markPending(seen []tree.Change) {
	for _, c := range seen {
		w.pending[c.Path] = true
	}
}

// differences returns how the camera's picture differs from the history, at the
// pending paths.
func (w *Workspace) differences() (changes []Change) {
	for _, path := range slices.Sorted(maps.Keys(w.pending)) {
		c := Change{tree.Change{Path: path, Before: w.known(path), After: w.camera.Entry(path)}, w.classifier.standing(path)}
		if last, ok := w.latest[path]; ok && (last.Standing == Secret || !c.After.Exists()) {
			c.Standing = last.Standing
		}
		if c.Before == c.After {
			delete(w.pending, path)
		} else {
			changes = append(changes, c)
		}
	}
	return changes
}

// recordUsers records the differences that are the user's, and returns the run's.
func (w *Workspace) recordUsers(thread *journal.Thread, by func(Change) Author) (runs []Change, err error) {
	var users []Change
	for _, c := range w.differences() {
		if by(c) == User || w.outOfReach(c) {
			users = append(users, c)
		} else {
			runs = append(runs, c)
		}
	}
	w.record(thread, User, users)
	return runs, w.separateEdits(thread, users)
}

// outOfReach reports whether no caged process can have made a change.
func (w *Workspace) outOfReach(c Change) bool {
	if secret, masked := w.secrets[c.Path]; masked {
		return !w.Baseline.GitGuarded && slices.Contains(w.maskedInCage, c.Path) || secret.Exists() && secret.Entry == w.secretAt(c.Path).Entry
	}
	return !w.Baseline.GitGuarded && w.isSealed(c.Path)
}

// record enters changes in the history, with the content that may be needed.
func (w *Workspace) record(thread *journal.Thread, by Author, changes []Change) {
	for i := range changes {
		c := &changes[i]
		delete(w.pending, c.Path)
		if c.Standing.IsSource() {
			w.source = tree.Hash{}
		}
		if w.isSecret(by, *c) {
			c.Standing = Secret
		}
		switch {
		case c.Standing == Secret && by == User:
			w.learnSecrets(c.Path)
		case c.Standing == Secret:
			delete(w.secrets, c.Path)
		case c.Standing.IsSource(), by == User:
			w.snapshotAfter(thread, *c)
		}
		if _, before := w.latest[c.Path]; !before && (by == Run || w.Baseline.Isolated) {
			w.store.want(thread, c.Path)
		}
	}
	if len(changes) > 0 {
		w.note(thread, Changed{by, changes})
	}
}

// separateEdits keeps the user's edits to files that the run has changed out of
// the run's diff, by making them to the diff's old side too. An edit that overlaps
// the run's cannot be separated, and stays in the diff.
func (w *Workspace) separateEdits(thread *journal.Thread, edits []Change) error {
	var parted Parted
	for _, c := range edits {
		if w.byRun[c.Path] == nil || !c.Standing.IsSource() {
			continue
		}
		var without file
		var err error
		if c.After.Exists() {
			without.Entry = w.withoutRun(c.Path)
			if without.content, err = w.Content(c.Path, without.Entry); err == nil {
				without, err = w.replay(without, c)
			}
		}
		if errors.Is(err, errConflict) || errors.Is(err, journal.ErrNoBlob) {
			continue
		} else if err != nil {
			return err
		}
		parted = append(parted, Part{c.Path, without.Entry})
		if without.IsFile() {
			thread.Keep(without.content)
		}
	}
	if parted != nil {
		w.note(thread, parted)
	}
	return nil
}
