package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/tree"
)

// CopyDir returns the folder that holds the copy of an isolated run.
func CopyDir(places config.Places, run event.RunID) string {
	return filepath.Join(places.State, "worktrees", string(run))
}

// DiscardCopy removes the copy of an isolated run, if there is one. Its History
// can still be read and undone, but the run cannot be reopened.
func DiscardCopy(places config.Places, run event.RunID) error {
	dir := CopyDir(places, run)
	if err := gate.Discard(dir); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	err := gate.Publish(dir, func(f gate.Folder) error {
		return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return err
			}
			return f.Put(relative(dir, path), fs.ModeDir|0o700, nil)
		})
	})
	return errors.Join(err, gate.Discard(dir))
}

// Isolate is Capture for a run that works in a copy of the gate's workspace,
// with the uncommitted work and the dependency folders. The workspace itself is
// hidden from its cages, and changes only by Apply. No cage of g may be open.
func Isolate(ctx context.Context, g *gate.Gate, thread *journal.Thread) (*Workspace, error) {
	if policy.Within(g.Places.State, g.Workspace) {
		return nil, event.Usagef("--worktree cannot copy %s into %s, which lies inside it; set PAWL_HOME to a folder elsewhere", g.Workspace, g.Places.State)
	}
	original, err := inspect(ctx, g)
	if err != nil {
		return nil, err
	}
	lent, err := original.copyWorkspace()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("copy the workspace: %w", err), DiscardCopy(g.Places, g.Run))
	}
	inner, err := gateOfCopy(g, lent)
	if err != nil {
		return nil, err
	}
	w := newWorkspace(inner, g, thread, newHistory(thread.Journal()))
	w.Baseline = Baseline{Isolated: true, Lent: lent}
	return (&survey{index: original.index, ctx: ctx, w: w}).capture(thread, ToView, func() error { return nil })
}

// copyOf returns where the copy of g's workspace is. It has the same name,
// which some tools take for that of the project.
func copyOf(g *gate.Gate) (string, error) {
	dir, err := filepath.EvalSymlinks(CopyDir(g.Places, g.Run))
	return filepath.Join(dir, filepath.Base(g.Workspace)), err
}

// gateOfCopy returns the gate whose workspace is the copy of g's. Of the
// original it shows only what is lent, so a path that leads there by mistake
// fails, rather than let a check pass on the wrong tree.
func gateOfCopy(g *gate.Gate, lent []tree.Path) (*gate.Gate, error) {
	a := g.Authority
	var err error
	if a.Workspace, err = copyOf(g); err != nil {
		return nil, fmt.Errorf("the run's copy of the workspace is gone; start a new run: %w", err)
	}
	moved := func(path string) string {
		if !filepath.IsAbs(path) || !policy.Within(path, g.Workspace) {
			return path
		}
		return filepath.Join(a.Workspace, string(relative(g.Workspace, path)))
	}
	a.Masks, a.Grants, a.Environ = []string{g.Workspace}, nil, slices.Clone(g.Environ)
	for _, mask := range g.Masks {
		a.Masks = append(a.Masks, moved(mask))
	}
	for _, grant := range g.Grants {
		if grant.Kind == policy.Write {
			grant.Value = moved(grant.Value)
		}
		a.Grants = append(a.Grants, grant)
	}
	for _, path := range under(g.Workspace, lent) {
		a.Grants = append(a.Grants, policy.Grant{Kind: policy.Read, Value: path})
	}
	for i, entry := range a.Environ {
		name, value, _ := strings.Cut(entry, "=")
		paths := filepath.SplitList(value)
		for j := range paths {
			paths[j] = moved(paths[j])
		}
		if name == "VIRTUAL_ENV" || strings.HasSuffix(name, "PATH") {
			a.Environ[i] = name + "=" + strings.Join(paths, string(filepath.ListSeparator))
		}
	}
	return gate.New(a, g.Secrets)
}
