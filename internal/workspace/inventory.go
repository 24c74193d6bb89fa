package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"pawl/internal/tree"
)

// settle decides the final standing of a path, and enters a source file in the
// inventory. held means that it needs no snapshot; differs, that the base revision
// has it otherwise.
func (s *survey) settle(it *item, converted bool) (held, differs bool) {
	switch {
	case it.Standing == Bulky:
		return false, false
	case it.Standing == Regenerable, it.Standing == Secret:
		return true, false
	case !it.IsFile():
		if s.folders[it.Path] {
			it.Standing = Committed
		}
		return true, false
	case !it.Standing.IsSource():
		return false, false
	}
	t, isTracked := s.files[it.Path]
	if !isTracked {
		if b := &s.w.Baseline; b.Git {
			b.Untracked.add(it.Path)
		}
		return false, true
	}
	s.present++
	if !s.inventory(it.Path, t, converted || t.staged.is(it.Entry)) {
		return false, !t.base.is(it.Entry)
	}
	it.Standing = Committed
	return !converted && s.w.canKeep(*it), false
}

// inventory notes a tracked file's uncommitted changes, and reports whether it has none.
func (s *survey) inventory(path tree.Path, t tracked, clean bool) bool {
	b := &s.w.Baseline
	if t.staged != t.base {
		b.Staged.add(path)
	}
	if !clean {
		b.Unstaged.add(path)
	}
	if clean && t.staged == t.base {
		return true
	}
	if !s.against {
		b.Versions = append(b.Versions, Versions{path, slices.Compact([]string{t.base.id(), t.staged.id()})})
	}
	return false
}

// deleted returns the tracked files that are not in the workspace, and enters them
// in the inventory.
func (s *survey) deleted() []tree.Path {
	if s.present == len(s.files) {
		return nil
	}
	var gone []tree.Path
	for path, t := range s.files {
		if sparse := t.tag == 'S' && t.base == t.staged; !sparse && !s.w.camera.Entry(path).IsFile() {
			gone = append(gone, path)
		}
	}
	slices.Sort(gone)
	for _, path := range gone {
		s.inventory(path, s.files[path], s.files[path].staged == "")
	}
	return gone
}

// maxPathspecs is the most paths worth naming to git, which matches each against
// every file.
const maxPathspecs = 32

// converted returns the tracked files that are clean although they differ from
// their blobs, as a filter or git's line ends make them. pawl runs no filter, so
// it goes by whether a file's size and times are what git last saw.
func (x *index) converted(ctx context.Context, w *Workspace) (map[tree.Path]bool, error) {
	clean, doubts := map[tree.Path]bool{}, map[tree.Path][]string{}
	for _, it := range w.manifest {
		if t := x.files[it.Path]; t.tag == 'H' && it.IsFile() && !t.staged.is(it.Entry) {
			if dir, inside := w.repository(it.Path); dir != "." || !x.predates(filepath.Join(w.origin.Workspace, string(it.Path))) {
				clean[it.Path], doubts[dir] = true, append(doubts[dir], string(inside))
			}
		}
	}
	for dir, names := range doubts {
		if len(names) > maxPathspecs {
			names = nil
		}
		changed, err := w.git(dir).Unfiltered(ctx, nil, append([]string{"diff-files", "--relative", "--ignore-submodules", "--name-only", "-z", "--"}, names...)...)
		if err != nil {
			return nil, err
		}
		for name := range records(changed) {
			delete(clean, join(dir, name))
		}
	}
	return clean, nil
}

// predates reports whether git's index was written before the file at path.
func (x *index) predates(path string) bool {
	index, err1 := os.Stat(filepath.Join(x.gitDirs[0], "index"))
	file, err2 := os.Lstat(path)
	return err1 == nil && err2 == nil && index.ModTime().Before(file.ModTime())
}
