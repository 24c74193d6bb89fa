package workspace

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/tree"
)

const (
	gitlink      = "160000"
	maxPathspecs = 32 // git matches each against every file
)

// A version is a file as git records it: its mode, a space and its blob's name.
// The empty version is no file.
type version string

func (v version) mode() string { return string(v[:min(len(v), len(gitlink))]) }

func (v version) id() string { return string(v[min(len(v), len(gitlink)+1):]) }

// is reports whether e is byte for byte what v names.
func (v version) is(e tree.Entry) bool {
	var id [2 * len(e.Blob)]byte
	hex.Encode(id[:], e.Blob[:])
	return v.id() == string(id[:]) && v.mode() == gitMode(e)
}

// fileMode returns the mode that a checkout would give v, in a tree that has like.
func (v version) fileMode(like tree.Entry) fs.FileMode {
	switch {
	case like.IsFile() && gitMode(like) == v.mode():
		return like.Mode
	case v.mode() == "120000":
		return fs.ModeSymlink | 0o777
	case v.mode() == "100755":
		return 0o755
	}
	return 0o644
}

// A tracked path has a version in the base revision, the index, or both.
type tracked struct {
	base, staged version
	// tag is git's: 'H' unless git has been told not to look at the file, and
	// 'S' for a file that a sparse checkout leaves out.
	tag byte
}

// An index is what git knows of the workspace and its submodules.
type index struct {
	top, revision string
	gitDirs       []string
	excludes      []string    // files of ignore rules that are outside the work tree
	submodules    []tree.Path // those that are checked out
	links         []tree.Path // every submodule
	files         map[tree.Path]tracked
	folders       map[tree.Path]bool
}

// readIndex returns all that git knows of the workspace at HEAD.
func readIndex(ctx context.Context, g *gate.Gate) (*index, error) {
	x, err := locate(ctx, g, "")
	if err != nil {
		return nil, err
	}
	return x, x.fill(ctx, g)
}

// locate returns an index that lacks its files, and is empty if there is no
// repository. base may be empty for HEAD, which need not exist.
func locate(ctx context.Context, g *gate.Gate, base string) (*index, error) {
	x := &index{folders: map[tree.Path]bool{}}
	git := g.Git(g.Workspace)
	if base != "" && base != "HEAD" {
		// What a branch is judged on is its own work, not what base has gained since.
		if fork, err := git.Run(ctx, nil, "merge-base", "--end-of-options", base, "HEAD"); err == nil {
			base = strings.TrimSpace(string(fork))
		}
	}
	var excludes []byte
	var asking sync.WaitGroup
	asking.Go(func() { excludes, _ = git.Run(ctx, nil, "config", "--path", "core.excludesFile") })
	places, err := git.Run(ctx, nil, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir",
		"--verify", "--quiet", "--end-of-options", cmp.Or(base, "HEAD")+"^{commit}")
	asking.Wait()

	lines := strings.Split(strings.TrimSuffix(string(places), "\n"), "\n")
	switch born := err == nil; {
	case errors.Is(err, gate.ErrNoGit) && base != "":
		return nil, event.Usagef("%s is in no git repository, so there is no revision to compare it with", g.Workspace)
	case errors.Is(err, gate.ErrNoGit):
		return x, nil
	case !born && !gate.Negative(err):
		return nil, err
	case !born && base != "" && base != "HEAD":
		return nil, event.Usagef("--base %s is not a commit of this repository", base)
	case born:
		x.revision = lines[len(lines)-1]
	}
	if len(lines) < 3 || len(lines) > 4 {
		return nil, fmt.Errorf("git describes the repository as %q", places)
	}
	common := lines[2]
	if !filepath.IsAbs(common) {
		common = filepath.Join(g.Workspace, common)
	}
	x.top, x.gitDirs = lines[0], slices.Compact([]string{lines[1], common})
	configHome := cmp.Or(gate.Getenv(g.Environ)("XDG_CONFIG_HOME"), filepath.Join(g.Places.Home, ".config"))
	x.excludes = []string{
		cmp.Or(strings.TrimSpace(string(excludes)), filepath.Join(configHome, "git", "ignore")), filepath.Join(common, "info", "exclude"),
	}
	return x, nil
}

// fill adds the files to an index that has been located.
func (x *index) fill(ctx context.Context, g *gate.Gate) error {
	if x.top == "" {
		return nil
	}
	staged, differences, err := list(ctx, g.Git(g.Workspace), cmp.Or(x.revision, "HEAD"))
	if err != nil && x.revision != "" {
		return err
	}
	x.files = make(map[tree.Path]tracked, bytes.Count(staged, []byte{0}))
	err = x.add(ctx, g, ".", staged, differences, x.revision != "")
	slices.Sort(x.submodules)
	return err
}

// list returns git's index, and how it differs from a revision.
func list(ctx context.Context, git gate.Git, revision string) (staged, differences []byte, err error) {
	var diffErr error
	var asking sync.WaitGroup
	asking.Go(func() {
		differences, diffErr = git.Run(ctx, nil, "diff-index", "--cached", "--relative", "--ignore-submodules=none", "-z", "--end-of-options", revision, "--")
	})
	staged, err = git.Run(ctx, nil, "ls-files", "--stage", "-v", "-z")
	asking.Wait()
	return staged, differences, cmp.Or(err, diffErr)
}

// add takes in what list returned for the repository in dir.
func (x *index) add(ctx context.Context, g *gate.Gate, dir tree.Path, staged, differences []byte, born bool) error {
	submodules := map[tree.Path]bool{}
	put := func(path tree.Path, t tracked) {
		if x.files[path] = t; t.staged.mode() == gitlink || t.base.mode() == gitlink {
			submodules[path] = true
		}
		for folder := path.Dir(); !x.folders[folder]; folder = folder.Dir() {
			x.folders[folder] = true
		}
	}
	for record := range records(staged) { // TAG MODE ID STAGE\tPATH
		head, name, _ := strings.Cut(record, "\t")
		t := tracked{staged: version(head[2 : len(head)-2]), tag: head[0]}
		if born {
			t.base = t.staged
		}
		put(join(dir, name), t)
	}
	var head []string
	for record := range records(differences) { // :OLDMODE MODE OLDID ID STATUS, then PATH
		if head == nil {
			head = strings.Fields(record[1:])
			continue
		}
		path := join(dir, record)
		t := x.files[path]
		if t.base = version(head[0] + " " + head[2]); t.base.mode() == "000000" {
			t.base = ""
		}
		put(path, t)
		head = nil
	}
	for path := range submodules {
		if err := x.addSubmodule(ctx, g, path); err != nil {
			return err
		}
	}
	return nil
}

func (x *index) addSubmodule(ctx context.Context, g *gate.Gate, path tree.Path) error {
	link, dir := x.files[path], filepath.Join(g.Workspace, string(path))
	delete(x.files, path)
	x.folders[path], x.links = true, append(x.links, path)
	if !exists(filepath.Join(dir, ".git")) {
		return nil // It is not checked out.
	}
	x.submodules = append(x.submodules, path)
	// A shallow clone may lack the commit that the base names: then all of it is new.
	staged, differences, err := list(ctx, g.Git(dir), cmp.Or(link.base.id(), "HEAD"))
	return x.add(ctx, g, path, staged, differences, err == nil)
}

// converted returns the tracked files that are clean although they differ from
// their blobs, as a filter or git's line ends make them. pawl runs no filter, so
// it goes by whether a file's size and times are what git last saw.
func (x *index) converted(ctx context.Context, w *Workspace) (map[tree.Path]bool, error) {
	clean, doubts := map[tree.Path]bool{}, map[tree.Path][]string{}
	for _, it := range w.picture {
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

func (x *index) tracks(path tree.Path) bool {
	_, tracked := x.files[path]
	return tracked || x.folders[path]
}

func records(output []byte) iter.Seq[string] {
	if len(output) == 0 {
		return slices.Values([]string{})
	}
	return strings.SplitSeq(string(output[:len(output)-1]), "\x00")
}

func join(dir tree.Path, name string) tree.Path {
	if dir == "." || dir == "" {
		return tree.Path(name)
	}
	return dir + "/" + tree.Path(name)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
