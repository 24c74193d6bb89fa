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

// A classifier gives each path its standing when the camera first meets it, and
// tells the camera how closely to look. The camera calls it from several
// goroutines.
type classifier struct {
	gate      *gate.Gate
	guardsGit func() bool // see Baseline.GitGuarded; it may wait for a cage to be tried
	rules     rules

	survey       *survey // nil once the baseline has been taken
	manifest     manifest
	repositories []tree.Path
	recorded     map[tree.Path]Change // while reopening: how an earlier process saw each changed path

	sighted atomic.Int64 // paths so far

	mu        sync.Mutex
	standings map[tree.Path]Standing // of paths that are neither source nor in the manifest
}

func (c *classifier) abs(path tree.Path) string { return filepath.Join(c.gate.Workspace, string(path)) }

// sight is the camera's callback: it says whether to pass a path over, to note
// only its outline, or to read its content.
func (c *classifier) sight(path tree.Path, mode fs.FileMode, size int64) gate.Sight {
	c.sighted.Add(1)
	if path.Base() == ".git" {
		if c.survey != nil {
			c.survey.foundGit(path)
		}
		if (c.survey != nil || slices.Contains(c.repositories, path)) && !c.guardsGit() {
			return gate.Blind
		}
	}
	if mode.IsDir() && c.isPawls(path) {
		return gate.Blind
	}
	known := c.manifest.find(path)
	if last := c.recorded[path]; last.After.Exists() && last.After.Mode.Type() == mode.Type() {
		known = item{path, last.After, last.Standing}
		c.remember(path, last.Standing)
	} else if !known.Exists() {
		known.Standing = c.classify(path, mode)
		c.remember(path, known.Standing)
	}
	switch standing := known.Standing; {
	case known.Blob != tree.BlobID{}: // It has been read before, so it must be again.
	case standing == Regenerable, standing == Bulky, standing == Secret:
		return gate.Outline
	case standing != Committed && standing != Guarded && size > c.gate.Limits.SnapshotFile:
		return gate.Outline
	case mode.IsDir() && c.survey != nil && standing.IsSource():
		c.survey.readRules(path)
	}
	return gate.Content
}

// isPawls reports whether dir is pawl's own: its state, or the folder of its runs.
func (c *classifier) isPawls(dir tree.Path) bool {
	abs := c.abs(dir)
	return abs == c.gate.Places.State || c.gate.RunDir != "" && abs == filepath.Dir(c.gate.RunDir)
}

// classify decides the standing of a path that is met for the first time. Until
// the survey settles it, Committed means only that git tracks it.
func (c *classifier) classify(path tree.Path, mode fs.FileMode) Standing {
	name, isDir := path.Base(), mode.IsDir()
	switch {
	case c.survey != nil && c.survey.tracks(path):
		return Committed
	case name == gate.Draft, name == ".git" && c.survey == nil:
		return Regenerable
	case strings.Contains("/"+string(path)+"/", "/.git/"):
		return Guarded
	case !isDir && c.survey != nil && secret.IsEnvFile(name) && !c.survey.leadsToNoSecret(path):
		return Secret
	case !isDir && toolchain.Litter(name):
		return Regenerable
	}
	ignored := c.rules.ignore(path, isDir)
	switch {
	case isDir && c.isRegenerable(path, ignored):
		return Regenerable
	case !ignored:
		return Uncommitted
	case isDir && c.standing(path.Dir()) != Ignored && c.isBulky(path):
		return Bulky
	}
	return Ignored
}

// isRegenerable gives the benefit of the doubt to the user: a folder such as
// build that was there at the start, and that git would show, is their work.
func (c *classifier) isRegenerable(dir tree.Path, ignored bool) bool {
	beside := func(name string) bool {
		return (ignored || c.survey == nil) && exists(c.abs(join(dir.Dir(), name)))
	}
	return toolchain.Regenerable(dir.Base(), beside) ||
		slices.ContainsFunc([]string{"CACHEDIR.TAG", "pyvenv.cfg"}, func(mark string) bool { return exists(c.abs(join(dir, mark))) })
}

func (c *classifier) isBulky(dir tree.Path) bool {
	errBulky := errors.New("bulky")
	var files, bytes int64
	return errors.Is(filepath.WalkDir(c.abs(dir), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && toolchain.Regenerable(entry.Name(), func(string) bool { return false }) {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil {
			files, bytes = files+1, bytes+info.Size()
		}
		if files > bulkyFiles || bytes > bulkyTimes*c.gate.Limits.SnapshotFile {
			return errBulky
		}
		return nil
	}), errBulky)
}

func (c *classifier) remember(path tree.Path, standing Standing) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if standing.IsSource() {
		delete(c.standings, path)
	} else {
		c.standings[path] = standing
	}
}

// standing returns the standing that path had when the camera met it.
func (c *classifier) standing(path tree.Path) Standing {
	if known := c.manifest.find(path); known.Exists() {
		return known.Standing
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if standing, ok := c.standings[path]; ok {
		return standing
	}
	return Uncommitted
}
