package workspace

import (
	"errors"
	"slices"
	"strings"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// restore puts losses back, and adds them to report.
func (w *Workspace) restore(thread *journal.Thread, losses []loss, report *Report) error {
	names := make([]string, len(losses))
	for i, c := range losses {
		names[i] = string(c.reportedPath())
	}
	var gone []Change
	err := w.gate.Change(thread, gate.Restore, strings.Join(slices.Compact(names), "\n"), w.gate.Workspace, func(f gate.Folder) error {
		// Children come first, so that a folder is left with its own mode.
		for _, c := range slices.Backward(losses) {
			switch err := w.putBack(f, c.Change); {
			case errors.Is(err, journal.ErrNoBlob):
				gone, report.Lost = append(gone, c.Change), append(report.Lost, c.Path)
			case err != nil:
				return err
			case !c.incidental:
				report.Restored = append(report.Restored, c.reportedPath())
			}
		}
		return nil
	})
	w.record(thread, Run, gone)
	slices.Sort(report.Restored)
	slices.Sort(report.Lost)
	report.Restored = slices.Compact(report.Restored)
	return err
}

// reportedPath is the path to speak of: for git's own files, the .git that holds them.
func (c Change) reportedPath() tree.Path {
	if i := strings.Index("/"+string(c.Path), "/.git/"); i >= 0 {
		return c.Path[:i+len(".git")]
	}
	return c.Path
}

// putBack makes a path what it was before c.
func (w *Workspace) putBack(f gate.Folder, c Change) error {
	if secret, masked := w.secrets[c.Path]; masked && secret.Exists() {
		return secret.put(f, c.Path)
	}
	err := w.put(f, c.Path, c.Before)
	if theirs, _ := w.usersWork(c.Path); errors.Is(err, journal.ErrNoBlob) && theirs.Exists() {
		return w.put(f, c.Path, theirs) // The run's edits to it were not kept.
	}
	return err
}
