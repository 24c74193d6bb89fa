// Package githook makes git verify each commit that it pushes.
//
// What is verified is the pushed commit, whatever the working tree holds. The
// user's own pre-push hook goes on running, and comes back as it was.
package githook

import (
	"context"
	"path/filepath"
	"strings"

	"pawl/internal/event"
	"pawl/internal/gate"
)

// A Repository is a git repository with a working tree.
type Repository struct {
	Top    string
	common string // the folder that all its worktrees share
	git    gate.Git
}

// Open returns the repository around dir.
func Open(ctx context.Context, environ []string, dir string) (Repository, error) {
	places, err := ask(ctx, gate.GitOutside(environ, dir), "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
	if err != nil {
		return Repository{}, event.Usagef("%s is in no working tree of git's: %v", dir, err)
	}
	top, common, _ := strings.Cut(places, "\n")
	return Repository{top, common, gate.GitOutside(environ, top)}, nil
}

func ask(ctx context.Context, git gate.Git, args ...string) (string, error) {
	output, err := git.Run(ctx, nil, args...)
	return strings.TrimSuffix(string(output), "\n"), err
}

// Excludes returns the path of the ignore rules that are the user's alone.
func (r Repository) Excludes() string { return filepath.Join(r.common, "info", "exclude") }

// Hook returns the path of the pre-push hook.
func (r Repository) Hook() string { return filepath.Join(r.common, "hooks", "pre-push") }
