package workspace

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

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

// mayRemove reports whether the role at work may remove the user's work at path.
func (w *Workspace) mayRemove(path tree.Path) bool {
	return slices.ContainsFunc(w.shifts[len(w.shifts)-1].MayRemove, path.Within)
}

// removes reports whether c takes a file or link away, or puts another kind of
// thing in its place.
func (c Change) removes() bool {
	return c.Before.IsFile() && (!c.After.IsFile() || c.After.IsLink() != c.Before.IsLink())
}

// heirs returns a function that names where something deleted survives among
// what the run has written, if anywhere: a file's content, or a folder's name.
func (w *Workspace) heirs(changes []Change) func(Change) tree.Path {
	type likeness struct {
		content tree.Hash
		folder  string
	}
	like := func(path tree.Path, e tree.Entry) likeness {
		if e.Mode.IsDir() {
			return likeness{folder: path.Base()}
		}
		return likeness{content: e.Hash}
	}
	var copies map[likeness][]tree.Path
	taken := map[tree.Path]tree.Path{}
	return func(deleted Change) tree.Path {
		if copies == nil {
			copies = map[likeness][]tree.Path{}
			listed := map[tree.Path]bool{}
			for _, c := range slices.Concat(changes, w.net()) {
				now := w.camera.Entry(c.Path)
				theirs, _ := w.users(c.Path)
				if key := like(c.Path, now); c.Standing <= Ignored && now.Exists() && !listed[c.Path] && key != like(c.Path, theirs) {
					copies[key], listed[c.Path] = append(copies[key], c.Path), true
				}
			}
		}
		// Each copy stands in for one file: ten empty files did not all move to one.
		if key := like(deleted.Path, deleted.Before); taken[deleted.Path] == "" && len(copies[key]) > 0 {
			taken[deleted.Path], copies[key] = copies[key][0], copies[key][1:]
		}
		return taken[deleted.Path]
	}
}

var gitObject = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/objects/([0-9a-f]{2}(/[0-9a-f]{38,62})?|pack/pack-[0-9a-f]+\.[a-z]+)$`)
})

func (w *Workspace) isLoss(heirs func(Change) tree.Path) func(Change) bool {
	return func(c Change) bool {
		switch {
		case c.Standing == Guarded && c.Before.Exists():
			return !strings.HasSuffix(string(c.Path), ".lock") // The user's git has finished with it.
		case c.Standing == Guarded:
			// A new object is harmless, and may be a commit that the user has just made.
			return !gitObject().MatchString(string(c.Path))
		case w.mayRemove(c.Path):
			return false
		case c.Standing == Secret:
			_, masked := w.secrets[c.Path]
			return masked && c.Before.Exists()
		}
		theirs, uncommitted := w.users(c.Path)
		switch {
		case !uncommitted || c.Standing > Ignored:
			return false
		case c.removes():
			return theirs.IsFile() && heirs(c) == ""
		case c.Before.Mode.IsDir() && !c.After.Exists():
			return w.picture.find(c.Path).Exists() && !w.picture.holdsAnythingIn(c.Path) && heirs(c) == ""
		case !c.After.IsFile() || c.After.Hash == c.Before.Hash || c.After.Hash == theirs.Hash:
			return false
		}
		emptied := c.After.Size == 0 && theirs.IsFile() && c.Standing.IsSource()
		return emptied || w.reverts(c)
	}
}

// reverts reports whether c leaves a file as git has it, whatever its line ends.
func (w *Workspace) reverts(c Change) bool {
	if baseline := w.picture.find(c.Path); baseline.Standing == Committed && baseline.Hash == c.After.Hash {
		return true
	}
	blobs := w.Baseline.versions(c.Path)
	if blobs == nil || slices.Contains(blobs, c.After.Blob.String()) {
		return blobs != nil
	}
	now, err := readFile(w.gate.Workspace, c.Path, w.gate.Limits.SnapshotFile)
	if err != nil {
		return false
	}
	forms := [][]byte{now.content}
	if bytes.Contains(now.content, crlf) {
		// If the file had no CRLF, the run may be giving it those on purpose.
		if before, _ := w.Content(c.Path, c.Before); before == nil || bytes.Contains(before, crlf) {
			forms = append(forms, bytes.ReplaceAll(now.content, crlf, crlf[1:]))
		}
	}
	return slices.ContainsFunc(blobs, func(id string) bool {
		return slices.ContainsFunc(forms, func(content []byte) bool { return namesBlob(id, content) })
	})
}

var crlf = []byte("\r\n")

// namesBlob reports whether id is git's name for content, in either object format.
func namesBlob(id string, content []byte) bool {
	sum := sha1.New()
	if len(id) == hex.EncodedLen(sha256.Size) {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", len(content))
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil)) == id
}

// A loss is a change to take back.
type loss struct {
	Change
	incidental bool // it only removed the folder of another
}

// losses returns the changes that destroy the user's work, and those that
// removed the folders it was in.
func (w *Workspace) losses(changes []Change) (losses []loss) {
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
			losses = append(losses, loss{c, !lost[i]})
		}
	}
	return losses
}

// restore puts losses back, and adds them to report.
func (w *Workspace) restore(thread *journal.Thread, losses []loss, report *Report) error {
	names := make([]string, len(losses))
	for i, c := range losses {
		names[i] = string(c.name())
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
				report.Restored = append(report.Restored, c.name())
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

// name is the path to speak of: for git's own files, the .git that holds them.
func (c Change) name() tree.Path {
	if i := strings.Index("/"+string(c.Path), "/.git/"); i >= 0 {
		return c.Path[:i+len(".git")]
	}
	return c.Path
}

func (w *Workspace) putBack(f gate.Folder, c Change) error {
	if secret, masked := w.secrets[c.Path]; masked && secret.Exists() {
		return secret.put(f, c.Path)
	}
	err := w.put(f, c.Path, c.Before)
	if theirs, _ := w.users(c.Path); errors.Is(err, journal.ErrNoBlob) && theirs.Exists() {
		return w.put(f, c.Path, theirs) // The run's edits to it were not kept.
	}
	return err
}
