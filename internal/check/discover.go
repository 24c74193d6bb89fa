package check

import (
	"context"
	"errors"
	"os"
	"slices"

	"pawl/internal/runner"
	"pawl/internal/tree"
)

// Discover returns the commands that the workspace checks itself with. Where
// the change could have hidden one, the baseline's stand, unless they come from
// a file in mayChange.
func (c *Checker) Discover(ctx context.Context, mayChange []tree.Path) (_ []runner.Found, err error) {
	root, err := os.OpenRoot(c.gate.Workspace)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	now := runner.Discover(root.FS())
	changes := slices.DeleteFunc(c.workspace.Changes(), func(c tree.Change) bool { return slices.ContainsFunc(mayChange, c.Path.Within) })
	if !slices.ContainsFunc(changes, func(c tree.Change) bool {
		class := runner.Classify(c.Path)
		return class == runner.Config || class == runner.Manifest || !c.After.Exists() ||
			slices.ContainsFunc(now, func(f runner.Found) bool { return f.From == c.Path })
	}) {
		return now, nil
	}
	view, err := c.workspace.View(ctx, c.thread, revert(changes, everything))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, view.Close()) }()
	found := runner.Discover(view.View().FS())
	for _, f := range now { // Choose prefers the first for each suite.
		if !slices.ContainsFunc(found, func(old runner.Found) bool { return old.Run == f.Run }) {
			found = append(found, f)
		}
	}
	return found, nil
}
