package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/tree"
)

// A tracked path has a version in the base revision, the index, or both.
type tracked struct {
	base, staged version
	// tag is that of `git ls-files -v`: 'H' for an ordinary file, 'S' for one that a
	// sparse checkout leaves out, 'M' for a conflict, and in lower case if git has
	// been told to assume it unchanged.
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
	folders       map[tree.Path]bool // those that hold a tracked path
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
	staged, differences, err := listIndex(ctx, g.Git(g.Workspace), cmp.Or(x.revision, "HEAD"))
	if err != nil && x.revision != "" {
		return err
	}
	x.files = make(map[tree.Path]tracked, bytes.Count(staged, []byte{0}))
	err = x.add(ctx, g, ".", staged, differences, x.revision != "")
	slices.Sort(x.submodules)
	return err
}

// listIndex returns git's index, and how it differs from a revision.
func listIndex(ctx context.Context, git gate.Git, revision string) (staged, differences []byte, err error) {
	var diffErr error
	var asking sync.WaitGroup
	asking.Go(func() {
		differences, diffErr = git.Run(ctx, nil, "diff-index", "--cached", "--relative", "--ignore-submodules=none", "-z", "--end-of-options", revision, "--")
	})
	staged, err = git.Run(ctx, nil, "ls-files", "--stage", "-v", "-z")
	asking.Wait()
	return staged, differences, cmp.Or(err, diffErr)
}

// add takes in what listIndex returned for the repository in dir. born means that
// it has a base revision.
func (x *index) add(ctx context.Context, g *gate.Gate, dir tree.Path, staged, differences []byte, born bool) error {
	submodules := map[tree.Path]bool{}
	put := func(path tree.Path, t tracked) {
		x.files[path] = t
		if t.staged.mode() == gitSubmodule || t.base.mode() == gitSubmodule {
			submodules[path] = true
		}
		for folder := path.Dir(); !x.folders[folder]; folder = folder.Dir() {
			x.folders[folder] = true
		}
	}
	if err := parseStaged(staged, func(name string, tag byte, v version) {
		t := tracked{staged: v, tag: tag}
		if born {
			t.base = v
		}
		put(join(dir, name), t)
	}); err != nil {
		return err
	}
	if err := parseDifferences(differences, func(name string, base version) {
		path := join(dir, name)
		t := x.files[path]
		t.base = base
		put(path, t)
	}); err != nil {
		return err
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
	staged, differences, err := listIndex(ctx, g.Git(dir), cmp.Or(link.base.id(), "HEAD"))
	return x.add(ctx, g, path, staged, differences, err == nil)
}

func (x *index) tracks(path tree.Path) bool {
	_, tracked := x.files[path]
	return tracked || x.folders[path]
}
