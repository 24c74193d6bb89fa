package githook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/rundir"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// Verify has verify carry out an order on the pushed commit: in the working tree
// if that is the commit from start to end, and else in a copy.
func (r Repository) Verify(ctx context.Context, e *engine.Engine, o engine.Order, p Push, verify func(*engine.Engine, engine.Order) error) error {
	o.Workspace, o.Base, o.Task = r.Top, p.Base, fmt.Sprintf("Verify %.10s for %s", p.Commit, p.Ref)
	held, err := r.Holds(ctx, p.Commit)
	if held {
		if err = verify(e, o); err == nil {
			held, err = r.Holds(ctx, p.Commit)
		}
	}
	if held || err != nil {
		return err
	}
	return r.inCopy(ctx, e, func(a gate.Authority, b workspace.Baseline) error {
		if err := r.checkOut(ctx, gate.GitOutside(e.Environ, a.Workspace), a.Workspace, p.Commit, b); err != nil {
			return err
		}
		moved := *e // Its PATH leads into the copy's dependency folders.
		moved.Environ, o.Workspace, o.Choices.Grants = a.Environ, a.Workspace, slices.Concat(o.Choices.Grants, a.Grants)
		return verify(&moved, o)
	})
}

// inCopy lends do a copy of the working tree, as --worktree makes one: with
// dependency folders of its own, whose editable installs point at the copy.
func (r Repository) inCopy(ctx context.Context, e *engine.Engine, do func(gate.Authority, workspace.Baseline) error) (err error) {
	settings, err := e.Settings(r.Top)
	if err != nil {
		return err
	}
	secrets, err := e.Secrets()
	if err != nil {
		return err
	}
	request := delivery.Requested{Mode: delivery.Caged, Task: "Copy the workspace for a push", RunsDir: settings.RunsDir}
	claim, err := e.Journal.Begin(journal.Run{ID: "push", Workspace: r.Top}, rundir.Request{Requested: request})
	if err != nil {
		return err
	}
	defer func() { err = joinFault(err, workspace.DiscardCopy(e.Places, claim.ID), claim.Forget()) }()
	g, err := gate.New(gate.Authority{
		Run: claim.ID, Workspace: r.Top, Places: e.Places, Environ: e.Environ, Limits: settings.Limits, Masks: settings.Masks, Backend: settings.Cage,
	}, secrets)
	if err != nil {
		return err
	}
	defer func() { err = joinFault(err, g.Close()) }()
	w, err := workspace.Isolate(ctx, g, claim.Thread(event.Runtime))
	if err != nil {
		return err
	}
	a, baseline := w.Gate().Authority, w.Baseline
	w.Close()
	return do(a, baseline)
}

// joinFault is errors.Join, but returns err itself where it is the only one.
func joinFault(err error, more ...error) error {
	if fault := errors.Join(more...); fault != nil {
		return errors.Join(err, fault)
	}
	return err
}

// checkOut turns the copy in dir into a clean checkout of commit, in a repository
// of its own that borrows the user's objects.
func (r Repository) checkOut(ctx context.Context, git gate.Git, dir, commit string, b workspace.Baseline) error {
	if err := r.submodulesMatch(ctx, commit); err != nil {
		return err
	}
	format, err := ask(ctx, r.git, "rev-parse", "--show-object-format")
	if err != nil {
		return err
	}
	tags, err := r.git.Run(ctx, nil, "for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags")
	if err != nil {
		return err
	}
	// .git leads to the user's repository, and each masked file to their secret.
	if err := gate.Publish(dir, func(f gate.Folder) (err error) {
		for _, path := range append([]tree.Path{".git"}, b.Masked...) {
			err = errors.Join(err, f.RemoveAll(path))
		}
		return err
	}); err != nil {
		return err
	}
	if _, err := git.Run(ctx, nil, "init", "--quiet", "--template=", "--object-format="+format, dir); err != nil {
		return err
	}
	if err := gate.Publish(filepath.Join(dir, ".git"), func(f gate.Folder) error { return r.furnish(f, b.Lent) }); err != nil {
		return err
	}
	if _, err := git.Run(ctx, tags, "update-ref", "--stdin"); err != nil {
		return err
	}
	for _, args := range [][]string{{"update-ref", "--no-deref", "HEAD", commit}, {"reset", "--quiet", "--hard", "--no-recurse-submodules"}, {"clean", "-ffdq"}} {
		if _, err := git.Unfiltered(ctx, nil, args...); err != nil {
			return err
		}
	}
	return nil
}

// furnish gives a new repository r's objects, and has it ignore the lent folders.
func (r Repository) furnish(f gate.Folder, lent []tree.Path) error {
	var excludes []byte
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "\n", "?")
	for _, path := range lent {
		if info, err := os.Stat(filepath.Join(r.Top, string(path))); err == nil && info.IsDir() {
			excludes = fmt.Appendf(excludes, "/%s\n", literal.Replace(string(path)))
		}
	}
	err := errors.Join(f.Put("info/exclude", 0o644, excludes), f.Put("objects/info/alternates", 0o644, []byte(filepath.Join(r.common, "objects")+"\n")))
	if shallow, absent := os.ReadFile(filepath.Join(r.common, "shallow")); absent == nil {
		err = errors.Join(err, f.Put("shallow", 0o644, shallow))
	}
	return err
}

// submodulesMatch fails unless each submodule is at the commit's version, since a
// copy takes them as they are.
func (r Repository) submodulesMatch(ctx context.Context, commit string) error {
	changes, err := r.git.Unfiltered(ctx, nil, "diff-index", "--ignore-submodules=dirty", commit, "--")
	for change := range strings.Lines(string(changes)) {
		if _, path, _ := strings.Cut(strings.TrimSpace(change), "\t"); strings.HasPrefix(change, ":160000 ") {
			return &event.BlockedError{
				Missing: fmt.Sprintf("the submodule %s is not at the version of %.10s", path, commit), Remedy: "check that commit out, run git submodule update, and push again",
			}
		}
	}
	return err
}
