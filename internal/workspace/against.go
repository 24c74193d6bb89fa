package workspace

import (
	"bytes"
	"errors"
	"slices"

	"pawl/internal/journal"
	"pawl/internal/tree"
)

// sinceBase returns how the given paths have changed since the base revision,
// and stages their content on both sides.
func (s *survey) sinceBase(thread *journal.Thread, paths []tree.Path) (changes []Change, err error) {
	slices.Sort(paths)
	var wanted []object
	for _, path := range paths {
		if base := s.files[path].base; base != "" {
			wanted = append(wanted, object{path, base.id(), s.w.manifest.find(path).Size})
		}
	}
	before := map[tree.Path]tree.Entry{}
	err = s.w.fromGit(s.ctx, wanted, func(o object, content []byte) error {
		after := s.w.manifest.find(o.path).Entry
		if content == nil {
			return errors.New("git does not have " + string(o.path) + " as the base revision had it; fetch the whole history")
		}
		content, err := s.asCheckedOut(o, content)
		before[o.path] = tree.Of(s.files[o.path].base.fileMode(after), content)
		thread.Keep(content)
		return err
	})
	for _, path := range paths {
		c := tree.Change{Path: path, Before: before[path], After: fileOnly(s.w.manifest.find(path).Entry)}
		if c.Before != c.After {
			s.w.snapshotAfter(thread, Change{c, Uncommitted})
			changes = append(changes, Change{c, Uncommitted})
		}
	}
	return changes, err
}

// asCheckedOut gives a blob the line ends that git would, if the file that took
// its place suggests that git converts them.
func (s *survey) asCheckedOut(o object, blob []byte) ([]byte, error) {
	current, err := readFile(s.w.gate.Workspace, o.path, s.w.gate.Limits.SnapshotFile)
	if err != nil || !bytes.Contains(current.content, crlf) || bytes.Contains(blob, crlf) {
		return blob, nil //nolint:nilerr // With no file in its place there is no hint.
	}
	repo, inside := s.w.repository(o.path)
	if repo == "." {
		inside = s.w.classifier.rules.fromTop(inside)
	}
	return s.w.git(repo).Unfiltered(s.ctx, nil, "cat-file", "--filters", "--path="+string(inside), o.id)
}
