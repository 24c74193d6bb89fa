package workspace

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"pawl/internal/gate"
	"pawl/internal/secret"
	"pawl/internal/toolchain"
	"pawl/internal/tree"
)

// An ignored folder past either limit is Bulky.
const (
	bulkyFiles = 10_000
	bulkyTimes = 4 // the size of the largest file that gets a snapshot
)

// An eye gives each path its standing when the camera first meets it, and tells
// the camera how closely to look.
type eye struct {
	gate     *gate.Gate
	guardGit func() bool
	rules    rules

	first        *survey // nil once the baseline has been taken
	picture      manifest
	repositories []tree.Path
	recorded     map[tree.Path]Change // while reopening: how an earlier process saw each changed path

	sighted atomic.Int64 // paths so far

	mu  sync.Mutex
	met map[tree.Path]Standing // of paths that are neither source nor in the picture
}

func (e *eye) abs(path tree.Path) string { return filepath.Join(e.gate.Workspace, string(path)) }

func (e *eye) sight(path tree.Path, mode fs.FileMode, size int64) gate.Sight {
	if e.sighted.Add(1); path.Base() == ".git" {
		if e.first != nil {
			e.first.foundGit(path)
		}
		if (e.first != nil || slices.Contains(e.repositories, path)) && !e.guardGit() {
			return gate.Blind
		}
	}
	if mode.IsDir() && e.isPawls(path) {
		return gate.Blind
	}
	known := e.picture.find(path)
	if last := e.recorded[path]; last.After.Exists() && last.After.Mode.Type() == mode.Type() {
		known = item{path, last.After, last.Standing}
		e.meet(path, last.Standing)
	} else if !known.Exists() {
		known.Standing = e.classify(path, mode)
		e.meet(path, known.Standing)
	}
	switch standing := known.Standing; {
	case known.Blob != tree.BlobID{}:
	case standing == Regenerable, standing == Bulky, standing == Secret:
		return gate.Outline
	case standing != Committed && standing != Guarded && size > e.gate.Limits.SnapshotFile:
		return gate.Outline
	case mode.IsDir() && e.first != nil && standing.IsSource():
		e.first.readRules(path)
	}
	return gate.Content
}

func (e *eye) isPawls(dir tree.Path) bool {
	abs := e.abs(dir)
	return abs == e.gate.Places.State || e.gate.RunDir != "" && abs == filepath.Dir(e.gate.RunDir)
}

func (e *eye) classify(path tree.Path, mode fs.FileMode) Standing {
	name, isDir := path.Base(), mode.IsDir()
	switch {
	case e.first != nil && e.first.tracks(path):
		return Committed
	case name == gate.Draft, name == ".git" && e.first == nil:
		return Regenerable
	case strings.Contains("/"+string(path)+"/", "/.git/"):
		return Guarded
	case !isDir && e.first != nil && secret.IsEnvFile(name) && !e.first.leadsToNoSecret(path):
		return Secret
	case !isDir && toolchain.Litter(name):
		return Regenerable
	}
	ignored := e.rules.ignore(path, isDir)
	switch {
	case isDir && e.regenerable(path, ignored):
		return Regenerable
	case !ignored:
		return Uncommitted
	case isDir && e.standing(path.Dir()) != Ignored && e.bulky(path):
		return Bulky
	}
	return Ignored
}

// regenerable gives the benefit of the doubt to the user: a folder such as
// build that was there at the start, and that git would show, is their work.
func (e *eye) regenerable(dir tree.Path, ignored bool) bool {
	beside := func(name string) bool {
		return (ignored || e.first == nil) && exists(e.abs(join(dir.Dir(), name)))
	}
	return toolchain.Regenerable(dir.Base(), beside) ||
		slices.ContainsFunc([]string{"CACHEDIR.TAG", "pyvenv.cfg"}, func(mark string) bool { return exists(e.abs(join(dir, mark))) })
}

func (e *eye) bulky(dir tree.Path) bool {
	errBulky := errors.New("bulky")
	var files, bytes int64
	return errors.Is(filepath.WalkDir(e.abs(dir), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && toolchain.Regenerable(entry.Name(), func(string) bool { return false }) {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil {
			files, bytes = files+1, bytes+info.Size()
		}
		if files > bulkyFiles || bytes > bulkyTimes*e.gate.Limits.SnapshotFile {
			return errBulky
		}
		return nil
	}), errBulky)
}

func (e *eye) meet(path tree.Path, standing Standing) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if standing.IsSource() {
		delete(e.met, path)
	} else {
		e.met[path] = standing
	}
}

// standing returns the standing that path had when the camera met it.
func (e *eye) standing(path tree.Path) Standing {
	if known := e.picture.find(path); known.Exists() {
		return known.Standing
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if standing, ok := e.met[path]; ok {
		return standing
	}
	return Uncommitted
}
