package workspace

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// checkIdle fails if git is in the middle of something that a commit would disturb.
func (x *index) checkIdle() error {
	for _, state := range []struct{ mark, name string }{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase or git am"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"sequencer", "cherry-pick or revert"}, {"BISECT_LOG", "bisection"},
	} {
		if exists(filepath.Join(x.gitDirs[0], state.mark)) {
			return cannotCommit("finish or abort it, and resume", "a %s is in progress", state.name)
		}
	}
	if lock := filepath.Join(x.gitDirs[0], "index.lock"); exists(lock) {
		return cannotCommit("let the other git finish, or remove that file if none is running, and resume", "%s exists", lock)
	}
	return nil
}

// commitYourself is the remedy for a file that pawl cannot commit. See
// committedByUser.
const commitYourself = "commit that file yourself, and resume"

// checkPath fails if a path cannot take the run's hunks, whatever its content.
func (c *committer) checkPath(path tree.Path, filter string) error {
	if tag := c.files[path].tag; tag == 'M' || tag == 'm' {
		return cannotCommit("resolve it, and resume", "git has a conflict in %s", path)
	}
	for dir := path.Dir(); dir != "."; dir = dir.Dir() {
		if slices.Contains(c.links, dir) || exists(filepath.Join(c.w.origin.Workspace, string(dir), ".git")) {
			return cannotCommit(commitYourself, "%s belongs to the repository in %s", path, dir)
		}
	}
	if filter != "" {
		return cannotCommit(commitYourself, "%s goes through the filter %s, and pawl runs no filter", path, filter)
	}
	return nil
}

// filters returns the filter of each written file that has one, by its path from the top.
func (c *committer) filters(fresh []hunks) (map[tree.Path]string, error) {
	var names []byte
	for _, h := range fresh {
		if h.to.Exists() && !h.to.IsLink() {
			names = fmt.Appendf(names, "%s\x00", c.fromTop(h.path))
		}
	}
	output, err := c.git.Run(c.ctx, names, "check-attr", "-z", "--stdin", "filter")
	filters := map[tree.Path]string{}
	for answer := range slices.Chunk(slices.Collect(records(output)), 3) { // PATH, ATTRIBUTE, VALUE
		if filter := answer[len(answer)-1]; !slices.Contains([]string{"unspecified", "unset", "set"}, filter) {
			filters[tree.Path(answer[0])] = filter
		}
	}
	return filters, err
}

// committedByUser reports whether the user has committed a file as the run left it, in
// whichever repository holds it.
func (c *committer) committedByUser(h hunks) bool {
	root, dir := c.w.origin.Workspace, h.path.Dir()
	for dir != "." && !exists(filepath.Join(root, string(dir), ".git")) {
		dir = dir.Dir()
	}
	git, name := c.w.git(dir), string(relative(string(dir), string(h.path)))
	listed, err1 := git.Run(c.ctx, nil, "ls-files", "--", name)
	_, err2 := git.Unfiltered(c.ctx, nil, "diff-index", "--quiet", "HEAD", "--", name)
	now, err3 := readFile(root, h.path, c.w.gate.Limits.SnapshotFile)
	same := err3 == nil && now.Hash == h.to.Hash || errors.Is(err3, errUncopyable)
	return err1 == nil && err2 == nil && same && len(listed) > 0 == h.to.Exists()
}

// checkDisplaced fails where git would silently drop a file to make way for a folder,
// or the reverse.
func (c *committer) checkDisplaced(head []Restaging) error {
	written, deleted, folders := map[tree.Path]bool{}, map[tree.Path]bool{}, map[tree.Path]bool{}
	for _, r := range head {
		written[r.Path], deleted[r.Path] = r.To != "", r.To == ""
		for dir := r.Path.Dir(); dir != "." && r.To != ""; dir = dir.Dir() {
			folders[dir] = true
		}
	}
	for path, t := range c.files {
		displaced := folders[path]
		for dir := path.Dir(); dir != "." && !displaced; dir = dir.Dir() {
			displaced = written[dir]
		}
		if displaced && (!deleted[path] || t.staged != t.base) {
			return cannotCommit("commit its removal, and resume", "git still has %s, which is in the way of the run's files", path)
		}
	}
	return nil
}

func cannotCommit(remedy, format string, args ...any) error {
	return &event.BlockedError{Missing: "cannot commit: " + fmt.Sprintf(format, args...), Remedy: remedy}
}

// explainRefusal explains why the hunks of path cannot be committed.
func explainRefusal(path tree.Path, err error) error {
	switch {
	case errors.Is(err, errConflict):
		return cannotCommit(commitYourself, "the run's lines in %s cannot be parted from your uncommitted work", path)
	case errors.Is(err, journal.ErrNoBlob):
		return cannotCommit(commitYourself, "%s is too large for a snapshot", path)
	}
	return err
}
