package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// Commit adds a commit to the user's HEAD that holds the run's hunks and nothing
// else. Its content comes from the snapshots, not from the folder. What the user
// had staged stays staged, and no file of theirs is written. An isolated run
// must have been applied. Whether committing is authorized is for the caller.
//
// A later call commits only what the run has changed since. If HEAD lacks
// nothing, no commit is made and the revision is the run's last one, or empty.
// So a call that a crash cut short can be repeated.
//
// Whatever the user must first put right is an *event.BlockedError.
func (w *Workspace) Commit(ctx context.Context, thread *journal.Thread, message string) (revision string, err error) {
	message = strings.TrimSpace(w.gate.Secrets.String(message))
	if message == "" {
		return "", errors.New("a commit needs a message")
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.store.use(thread); err != nil {
		return "", err
	}
	err = w.commit(ctx, thread, message)
	if refusal, ok := errors.AsType[*gate.GitError](err); ok {
		err = cannotCommit("put that right, and resume", "%v", refusal)
	}
	if err = errors.Join(err, thread.Record()); err != nil {
		return "", err
	}
	return w.landed.Revision, nil
}

// A committer is the work of making one commit. Its gits run at the repository's top.
type committer struct {
	*index
	ctx    context.Context
	w      *Workspace
	thread *journal.Thread
	git    gate.Git
	draft  gate.Git // has an index of its own, in which the commit is built
}

func (w *Workspace) commit(ctx context.Context, thread *journal.Thread, message string) error {
	if w.landing.Revision != "" {
		if err := w.inRepository(ctx, thread, (*committer).finishInterrupted); err != nil {
			return err
		}
	}
	all, fresh, err := w.uncommittedHunks()
	if err != nil || len(fresh) == 0 {
		return err
	}
	return w.inRepository(ctx, thread, func(c *committer) error { return c.commit(all, fresh, message) })
}

// inRepository has do work on the repository as it now is.
func (w *Workspace) inRepository(ctx context.Context, thread *journal.Thread, do func(*committer) error) error {
	x, err := readIndex(ctx, w.origin)
	if err != nil {
		return err
	}
	if x.top == "" || x.top != w.origin.Workspace && w.Baseline.Prefix == "" {
		return cannotCommit("run git init there, and resume", "no git repository tracks %s", w.origin.Workspace)
	}
	if err := x.checkIdle(); err != nil {
		return err
	}
	return w.origin.ChangeRepository(thread, x.top, func(git, draft gate.Git) error {
		// A git that is killed leaves its lock behind.
		return do(&committer{x, context.WithoutCancel(ctx), w, thread, git, draft})
	})
}

// commit makes a commit of the fresh hunks, and moves HEAD to it. It records the
// commit first, so that finishInterrupted can complete it after a crash.
func (c *committer) commit(all []tree.Change, fresh []hunks, message string) error {
	head, index, err := c.restage(fresh)
	if err != nil || len(head) == 0 {
		return err
	}
	if err := c.checkDisplaced(head); err != nil {
		return err
	}
	revision, err := c.write(head, message)
	if err != nil {
		return err
	}
	c.w.note(c.thread, Committing{revision, all, index})
	if err := c.thread.Record(); err != nil {
		return err
	}
	subject, _, _ := strings.Cut(message, "\n")
	if _, err := c.git.Run(c.ctx, nil, "update-ref", "-m", "commit: "+subject, "HEAD", revision, c.revision); err != nil {
		return err
	}
	return c.land(index)
}

// write returns a commit, on no branch yet, of HEAD with the given changes.
func (c *committer) write(changes []Restaging, message string) (string, error) {
	args := []string{"commit-tree"}
	if c.revision != "" {
		if _, err := c.draft.Unfiltered(c.ctx, nil, "read-tree", c.revision); err != nil {
			return "", err
		}
		args = append(args, "-p", c.revision)
	}
	if err := c.updateIndex(c.draft, changes); err != nil {
		return "", err
	}
	root, err := trimmed(c.draft.Unfiltered(c.ctx, nil, "write-tree", "--missing-ok")) // A partial clone lacks blobs.
	if err != nil {
		return "", err
	}
	revision, err := trimmed(c.git.Run(c.ctx, []byte(message+"\n"), append(args, root)...))
	if refusal, ok := errors.AsType[*gate.GitError](err); ok && strings.Contains(refusal.Message, "user.email") {
		return "", cannotCommit("set user.name and user.email with git config, and resume", "git does not know who you are")
	}
	return revision, err
}

// updateIndex makes changes in the index of git. Writing an index can start filters.
func (c *committer) updateIndex(git gate.Git, changes []Restaging) error {
	lines := []byte{}
	for _, r := range changes {
		if r.To == "" {
			r.To = version("0 " + strings.Repeat("0", len(r.From.id())))
		}
		lines = fmt.Appendf(lines, "%s\t%s\x00", r.To, c.fromTop(r.Path))
	}
	_, err := git.Unfiltered(c.ctx, lines, "update-index", "-z", "--index-info")
	return err
}

// land brings the user's index in line with a commit that HEAD now has.
func (c *committer) land(changes []Restaging) error {
	if err := c.updateIndex(c.git, changes); err != nil {
		return err
	}
	// A new entry has lost the marks of the old one.
	for option, tags := range map[string]string{"--assume-unchanged": "hs", "--skip-worktree": "Ss"} {
		var names []byte
		for _, r := range changes {
			if r.To != "" && strings.IndexByte(tags, c.files[r.Path].tag) >= 0 {
				names = fmt.Appendf(names, "%s\x00", c.fromTop(r.Path))
			}
		}
		if names != nil {
			if _, err := c.git.Unfiltered(c.ctx, names, "update-index", option, "-z", "--stdin"); err != nil {
				return err
			}
		}
	}
	_, _ = c.git.Unfiltered(c.ctx, nil, "update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh") // git status would do it too.
	c.w.note(c.thread, Landed{c.w.landing.Revision})
	return nil
}

// finishInterrupted finishes the commit that was last recorded, if a branch got it.
func (c *committer) finishInterrupted() error {
	revision := c.w.landing.Revision
	if _, err := c.git.Run(c.ctx, nil, "cat-file", "-e", revision); gate.Negative(err) {
		return nil // It was on no branch, and git has cleared it away.
	}
	unreached, err := trimmed(c.git.Run(c.ctx, nil, "rev-list", "-1", revision, "--not", "--all"))
	if err != nil || unreached != "" {
		return err
	}
	_, elsewhere := c.git.Run(c.ctx, nil, "merge-base", "--is-ancestor", revision, "HEAD")
	return c.land(slices.DeleteFunc(slices.Clone(c.w.landing.Index), func(r Restaging) bool {
		return elsewhere != nil || c.files[r.Path].staged != r.From
	}))
}

func (c *committer) fromTop(path tree.Path) tree.Path { return join(c.w.Baseline.Prefix, string(path)) }
