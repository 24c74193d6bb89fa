package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/tree"
)

const gitlink = "160000"

// A version is a file as git records it. The zero version is no file.
type version struct{ mode, id string }

// is reports whether e is byte for byte what v names.
func (v version) is(e tree.Entry) bool { return v.id == e.Blob.String() && v.mode == gitMode(e) }

// fileMode returns the mode that a checkout would give v, in a tree that has like.
func (v version) fileMode(like tree.Entry) fs.FileMode {
	switch {
	case like.IsFile() && gitMode(like) == v.mode:
		return like.Mode
	case v.mode == "120000":
		return fs.ModeSymlink | 0o777
	case v.mode == "100755":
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
	excludes      []string // files of ignore rules that are outside the work tree
	submodules    []tree.Path
	files         map[tree.Path]tracked
	folders       map[tree.Path]bool
}

// readIndex returns an empty index if there is no repository. base may be
// empty for HEAD, which need not exist.
func readIndex(ctx context.Context, g *gate.Gate, base string) (*index, error) {
	x := &index{files: map[tree.Path]tracked{}, folders: map[tree.Path]bool{}}
	git := g.Git(g.Workspace)
	if base != "" && base != "HEAD" {
		// What a branch is judged on is its own work, not what base has gained since.
		if fork, err := git.Run(ctx, nil, "merge-base", "--end-of-options", base, "HEAD"); err == nil {
			base = strings.TrimSpace(string(fork))
		}
	}
	var places, excludes []byte
	var placesErr error
	var asking sync.WaitGroup
	asking.Go(func() {
		places, placesErr = git.Run(ctx, nil, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir",
			"--verify", "--quiet", "--end-of-options", cmp.Or(base, "HEAD")+"^{commit}")
	})
	asking.Go(func() { excludes, _ = git.Run(ctx, nil, "config", "--path", "core.excludesFile") })
	staged, differences, err := list(ctx, git, cmp.Or(base, "HEAD"))
	asking.Wait()

	lines := strings.Split(strings.TrimSuffix(string(places), "\n"), "\n")
	switch born := placesErr == nil; {
	case errors.Is(placesErr, gate.ErrNoGit) && base != "":
		return nil, event.Usagef("%s is in no git repository, so there is no revision to compare it with", g.Workspace)
	case errors.Is(placesErr, gate.ErrNoGit):
		return x, nil
	case !born && !gate.Negative(placesErr):
		return nil, placesErr
	case !born && base != "" && base != "HEAD":
		return nil, event.Usagef("--base %s is not a commit of this repository", base)
	case born && err != nil:
		return nil, err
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
	x.top, x.gitDirs = lines[0], []string{lines[1], common}
	configHome := cmp.Or(gate.Getenv(g.Environ)("XDG_CONFIG_HOME"), filepath.Join(g.Places.Home, ".config"))
	x.excludes = []string{
		cmp.Or(strings.TrimSpace(string(excludes)), filepath.Join(configHome, "git", "ignore")), filepath.Join(common, "info", "exclude"),
	}
	return x, x.add(ctx, g, ".", staged, differences, x.revision != "")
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
		if x.files[path] = t; t.staged.mode == gitlink || t.base.mode == gitlink {
			submodules[path] = true
		}
		for folder := path.Dir(); !x.folders[folder]; folder = folder.Dir() {
			x.folders[folder] = true
		}
	}
	for record := range records(staged) { // TAG MODE ID STAGE\tPATH
		head, name, _ := strings.Cut(record, "\t")
		t := tracked{staged: version{head[2:8], head[9 : len(head)-2]}, tag: head[0]}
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
		if t.base = (version{head[0], head[2]}); t.base.mode == "000000" {
			t.base = version{}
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
	x.folders[path] = true
	if !exists(filepath.Join(dir, ".git")) {
		return nil // It is not checked out.
	}
	x.submodules = append(x.submodules, path)
	// A shallow clone may lack the commit that the base names: then all of it is new.
	staged, differences, err := list(ctx, g.Git(dir), cmp.Or(link.base.id, "HEAD"))
	return x.add(ctx, g, path, staged, differences, err == nil)
}

// lookChanged returns the tracked files whose size or times are not what git
// last saw. Any other is clean, even if a filter makes it differ from its blob.
func (x *index) lookChanged(ctx context.Context, g *gate.Gate) (map[tree.Path]bool, error) {
	changed := map[tree.Path]bool{}
	for _, dir := range append([]tree.Path{"."}, x.submodules...) {
		names, err := g.Git(filepath.Join(g.Workspace, string(dir))).Unfiltered(ctx, nil, "diff-files", "--relative", "--ignore-submodules", "--name-only", "-z")
		if err != nil {
			return nil, err
		}
		for name := range records(names) {
			changed[join(dir, name)] = true
		}
	}
	return changed, nil
}

func (x *index) tracks(path tree.Path) bool {
	_, tracked := x.files[path]
	return tracked || x.folders[path]
}

func records(output []byte) iter.Seq[string] {
	return strings.FieldsFuncSeq(string(output), func(r rune) bool { return r == 0 })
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
