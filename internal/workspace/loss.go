package workspace

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pawl/internal/tree"
)

// usersWork returns the uncommitted work that the user has at path, which may be a
// deletion.
func (w *Workspace) usersWork(path tree.Path) (tree.Entry, bool) {
	if w.movedFrom[path] {
		return tree.Entry{}, false
	}
	if entry, ok := w.byUser[path]; ok {
		return entry, true
	}
	it := w.manifest.find(path)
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

// relocations returns a function that says where something deleted survives among
// what the run has written, or else returns an empty path. A file survives where
// its content is, and a folder where its name is.
func (w *Workspace) relocations(changes []Change) func(Change) tree.Path {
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
			for _, c := range slices.Concat(changes, w.netChanges()) {
				now := w.camera.Entry(c.Path)
				theirs, _ := w.usersWork(c.Path)
				if key := like(c.Path, now); c.Standing.isSourceOrIgnored() && now.Exists() && !listed[c.Path] && key != like(c.Path, theirs) {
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

// gitObject matches the files and folders in which git stores objects.
var gitObject = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/objects/([0-9a-f]{2}(/[0-9a-f]{38,62})?|pack/pack-[0-9a-f]+\.[a-z]+)$`)
})

// lossTest returns a function that reports whether a change destroys the user's
// work. docs/workspace.md lists the cases.
func (w *Workspace) lossTest(survivesAt func(Change) tree.Path) func(Change) bool {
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
		theirs, uncommitted := w.usersWork(c.Path)
		switch {
		case !uncommitted || !c.Standing.isSourceOrIgnored():
			return false
		case c.removes():
			return theirs.IsFile() && survivesAt(c) == ""
		case c.Before.Mode.IsDir() && !c.After.Exists():
			return w.manifest.find(c.Path).Exists() && !w.manifest.holdsAnythingIn(c.Path) && survivesAt(c) == ""
		case !c.After.IsFile() || c.After.Hash == c.Before.Hash || c.After.Hash == theirs.Hash:
			return false
		}
		emptied := c.After.Size == 0 && theirs.IsFile() && c.Standing.IsSource()
		return emptied || w.reverts(c)
	}
}

// reverts reports whether c leaves a file as git has it, whatever its line ends.
func (w *Workspace) reverts(c Change) bool {
	if baseline := w.manifest.find(c.Path); baseline.Standing == Committed && baseline.Hash == c.After.Hash {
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

// A loss is a change to take back.
type loss struct {
	Change
	incidental bool // it only removed a folder that lost work was in
}

// losses returns the changes that destroy the user's work, and those that
// removed the folders it was in.
func (w *Workspace) losses(changes []Change) (losses []loss) {
	isLoss, needed := w.lossTest(w.relocations(changes)), map[tree.Path]bool{}
	lost := make([]bool, len(changes))
	for i, c := range changes {
		lost[i] = isLoss(c)
		if lost[i] && c.Before.Exists() {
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
