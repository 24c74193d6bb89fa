package bridges

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	kit "pawl/internal/testkit"
)

// hooked returns a green world that has pushed to a remote, and then installed the hook.
func hooked(t *testing.T, flags ...string) *kit.World {
	t.Helper()
	w := green(t)
	w.Git("init", "-q", "--bare", w.Outside)
	w.Git("remote", "add", "origin", w.Outside)
	w.Git("push", "-q", "origin", "main")
	w.Pawl(append([]string{"hook", "install", "git"}, flags...)...).Exits(0)
	return w
}

func command(w *kit.World, program string, args ...string) kit.Outcome {
	w.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = w.Repo, w.Env
	return w.Launch(cmd).Finish()
}

// push expects git to exit with code, and returns what it printed.
func push(w *kit.World, code int, refs ...string) string {
	w.Helper()
	pushed := command(w, "git", append([]string{"push", "origin"}, refs...)...).Exits(code)
	return pushed.Out + pushed.Err
}

func TestPushIsJudgedByItsCommitAndNotByTheWorkingTree(t *testing.T) {
	t.Parallel()
	w := hooked(t)
	w.Commit(kit.Files{"price.sh": kit.Buggy})
	w.Holds(push(w, 1, "main"), "half", "the push is refused")

	w.Put("price.sh", kit.Fixed)
	w.Holds(push(w, 1, "main"), "half")
	w.Git("update-index", "--assume-unchanged", "price.sh")
	w.Holds(push(w, 1, "main"), "half")
	w.Git("update-index", "--no-assume-unchanged", "price.sh")

	w.Commit(kit.Files{"price.sh": ". ./forgotten.sh\n"})
	w.Put("forgotten.sh", kit.Fixed)
	w.Holds(push(w, 1, "main"), "the push is refused")

	w.Commit(nil)
	w.Put("forgotten.sh", kit.Buggy)
	before := w.Git("status", "--porcelain", "--branch") + w.Git("reflog")
	push(w, 0, "main")
	if after := w.Git("status", "--porcelain", "--branch") + w.Git("reflog"); after != before || w.Text("forgotten.sh") != kit.Buggy {
		t.Errorf("the repository was\n%s\nand is\n%s", before, after)
	}
	if left, _ := os.ReadDir(filepath.Join(w.State(), "worktrees")); len(left) > 0 {
		t.Errorf("copies are left: %v", left)
	}
}

func TestPushOfEveryKindOfRef(t *testing.T) {
	t.Parallel()
	w := hooked(t)
	w.Git("switch", "-q", "-c", "cheat")
	w.Commit(kit.Files{"price.sh": kit.Buggy, "test.sh": weakened})
	w.Commit(kit.Files{"README.md": "# Later\n"})
	w.Git("tag", "-a", "-m", "One", "v1")
	w.Git("switch", "-q", "main")
	w.Commit(kit.Files{"README.md": "# Honest\n"})
	w.Holds(push(w, 1, "main", "cheat"), "for refs/heads/cheat", "the push is refused")
	w.Holds(push(w, 1, "v1"), "the push is refused")
	command(w, "git", "-c", "pawl.mayChange=test.sh", "push", "origin", "cheat").Exits(0)
	w.Lacks(push(w, 0, ":cheat"), "verifying")
	w.Holds(push(w, 0, "main"), "verifying")
}

func TestFirstPushRunsTheChecks(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Git("init", "-q", "--bare", w.Outside)
	w.Git("remote", "add", "origin", w.Outside)
	w.Pawl("hook", "install", "git", "--check", "bash 'test.sh'").Exits(0)
	w.Holds(push(w, 1, "main"), "half")
	w.Commit(kit.Files{"price.sh": kit.Fixed})
	push(w, 0, "main")
}

func TestCopyForAPushHasItsOwnDependenciesAndNoSecret(t *testing.T) {
	t.Parallel()
	w := hooked(t, "--check", "node_modules/.bin/tests && ! cat .env")
	w.Commit(kit.Files{".gitignore": "node_modules/\n.env\n", "package.json": "{}\n"})
	w.Must(os.Chmod(w.Put("node_modules/.bin/tests", "#!/bin/sh\ncd "+w.Repo+" && bash test.sh\n"), 0o755))
	w.Put(".env", "PLACE=kept-from-checks\n")
	w.Put("price.sh", kit.Buggy)
	push(w, 0, "main")
}

func TestUsersPrePushHookIsKeptAndPutBack(t *testing.T) {
	t.Parallel()
	w := hooked(t)
	w.Pawl("hook", "remove", "git").Exits(0)
	const own = "#!/bin/sh\n. \"$(dirname \"$0\")/manager.sh\"\n"
	w.Must(os.Chmod(w.Put(".git/hooks/pre-push", own), 0o750))
	w.Put(".git/hooks/manager.sh", "echo \"$(basename \"$0\") to $1: $(cat)\"; test ! -e .git/veto\n")
	for range 2 {
		w.Pawl("hook", "install", "git").Exits(0)
	}
	w.Commit(kit.Files{"README.md": "# More\n"})
	w.Put(".git/veto", "")
	w.Lacks(push(w, 1, "main"), "verifying")
	w.Must(os.Remove(w.Path(".git/veto")))
	if said := push(w, 0, "main"); strings.Count(said, "pre-push to origin: refs/heads/main") != 1 || strings.Count(said, "verifying") != 1 {
		t.Errorf("the push said:\n%s", said)
	}
	w.Holds(w.Pawl("hook", "remove", "git").Exits(0).Out, "Removed")
	w.Holds(w.Pawl("hook", "remove", "git").Exits(0).Out, "no hook")
	info, err := os.Stat(w.Path(".git/hooks/pre-push"))
	if w.Must(err); w.Text(".git/hooks/pre-push") != own || info.Mode() != 0o750 {
		t.Errorf("the user's hook is now %v %q", info.Mode(), w.Text(".git/hooks/pre-push"))
	}

	w.Git("config", "core.hooksPath", ".husky")
	w.Holds(w.Pawl("hook", "install", "git").Exits(2).Err, ".husky", "hook run git")
	w.Pawl("hook", "install", "emacs").Exits(2)
	w.Pawl("-C", w.Home, "hook", "install", "git").Exits(2)
}
