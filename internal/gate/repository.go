package gate

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"pawl/internal/journal"
)

// ChangeRepository records the intent to commit in the repository around dir,
// has do make the commit, and stages the outcome. The second git that do gets
// has an empty index of its own, in place of the user's.
func (g *Gate) ChangeRepository(thread *journal.Thread, dir string, do func(git, draft Git) error) (err error) {
	private := filepath.Join(scratch(g.Places, g.Run), "index")
	if err := os.MkdirAll(private, 0o700); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(private)) }()
	if err := g.intend(thread, Commit, dir); err != nil {
		return err
	}
	git := g.Git(dir)
	err = do(git, Git{dir, append(slices.Clone(git.env), "GIT_INDEX_FILE="+filepath.Join(private, "index"))})
	thread.Stage(g.outcome(err))
	return err
}
