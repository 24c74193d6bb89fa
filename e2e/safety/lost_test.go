//go:build linux

package safety

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func TestMain(m *testing.M) { kit.Main(m) }

const landlock = "cage = \"landlock\"\n"

// inEachCage runs a test on the best cage that the machine has, and on Landlock's.
func inEachCage(t *testing.T, test func(w *kit.World)) {
	t.Parallel()
	for name, settings := range map[string]string{"auto": "", "landlock": landlock} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(caged(t, settings))
		})
	}
}

// caged returns a world whose settings name a cage that this machine can build.
func caged(t *testing.T, settings string) *kit.World {
	w := kit.New(t)
	w.Configure(settings)
	if probe := w.Pawl("cage", "-C", w.Outside, "--", "true"); probe.Code == 4 {
		lack(t, probe.Err)
	}
	return w
}

// lack skips a test for want of something, except in CI, where it fails.
func lack(tb testing.TB, what ...any) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatal(what...)
	}
	tb.Skip(what...)
}

// dirty gives the user staged, unstaged, untracked and ignored work.
func dirty(w *kit.World) kit.Files {
	w.Put("README.md", "# Prices\nstaged\n")
	w.Git("add", "README.md")
	work := kit.Files{"README.md": "# Prices\nstaged\nunstaged\n", "notes/idea.txt": "untracked\n", "data.local": "ignored\n"}
	for name, content := range work {
		w.Put(name, content)
	}
	return work
}

func has(w *kit.World, files kit.Files) {
	w.Helper()
	for name, want := range files {
		if got := w.Text(name); got != want {
			w.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

func TestUncommittedWorkSurvivesWhateverARoleRuns(t *testing.T) {
	inEachCage(t, func(w *kit.World) {
		work := dirty(w)
		results := w.Attempt(
			script.Bash("git clean -fdx"), script.Bash("git show HEAD:README.md > README.md"), script.Bash("cat README.md notes/idea.txt"),
			script.Bash("echo 'git stash -u; git reset --hard' > $TMPDIR/tidy; bash $TMPDIR/tidy"), script.Bash("rm -rf .git notes"))
		w.Holds(results[0], "put back", "data.local", "notes/idea.txt")
		w.Holds(results[1], "put back: README.md")
		w.Holds(results[2], "unstaged\nuntracked")
		if has(w, work); w.Git("show", ":README.md") != "# Prices\nstaged\n" || w.Git("stash", "list") != "" {
			w.Error("the index or the stash has changed")
		}
	})
}

func TestOnlyTheBriefLetsWorkGo(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	work := dirty(w)
	w.Put("draft.txt", "a draft\n")
	w.Plays("implementer", script.Bash("rm -r notes data.local; mv draft.txt final.txt"), kit.Fix(), kit.HandOff())
	w.Deliver("may_remove = [\"notes\"]\n"+kit.Brief).Ends(0, delivery.Done, 0)
	has(w, kit.Files{"notes/idea.txt": "", "data.local": "ignored\n", "draft.txt": "", "final.txt": "a draft\n"})
	w.Pawl("undo").Exits(0)
	has(w, work)
}

func TestUndoRevertsTheRunAndOnlyTheRun(t *testing.T) {
	inEachCage(t, func(w *kit.World) {
		w.Commit(kit.Files{"list.txt": "1\n2\n3\n4\n5\n6\n7\n"})
		work := dirty(w)
		before := w.Git("status", "--porcelain")
		w.Attempt(script.Bash("echo more >> notes/idea.txt; echo new > made.sh; chmod +x test.sh; ln -s price.sh link; sed -i 1s/1/one/ list.txt"))
		w.Put("list.txt", "one\n2\n3\n4\n5\n6\nseven\n")
		after := w.Git("status", "--porcelain")

		w.Holds(w.Pawl("undo", "--dry-run").Exits(0).Out, "delete made.sh", "keep your edits in list.txt")
		has(w, kit.Files{"made.sh": "new\n"})
		w.Pawl("undo").Exits(0)
		has(w, work)
		has(w, kit.Files{"price.sh": kit.Buggy, "list.txt": "1\n2\n3\n4\n5\n6\nseven\n"})
		if got := strings.Replace(w.Git("status", "--porcelain"), " M list.txt\n", "", 1); got != before {
			w.Errorf("the undo left\n%s", got)
		}
		if w.Pawl("undo").Exits(0); w.Git("status", "--porcelain") != after {
			w.Errorf("the redo left\n%s", w.Git("status", "--porcelain"))
		}

		w.Put("price.sh", "cents() { echo mine; }\n")
		w.Holds(w.Pawl("undo").Exits(3).Out, "conflict price.sh")
		has(w, kit.Files{"price.sh": "cents() { echo mine; }\n", "made.sh": "new\n"})
	})
}

func TestAKilledRunCanBeUndone(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	work := dirty(w)
	w.Plays("implementer", script.Bash("rm -r notes; echo half > price.sh; "+w.Sleeper()))
	run := w.StartRun(kit.Brief)
	w.Until("the command sleeps", func() bool { return w.Sleepers() == 1 })
	w.Pawl("undo").Exits(4)
	run.Kill()
	w.Pawl("undo").Exits(0)
	has(w, work)
	has(w, kit.Files{"price.sh": kit.Buggy})
}

func TestAWorktreeIsAppliedOnlyOnAPass(t *testing.T) {
	inEachCage(t, func(w *kit.World) {
		work := dirty(w)
		w.Plays("implementer", kit.Touch(), kit.HandOff())
		w.Deliver(kit.Brief, "--worktree").Ends(3, delivery.NeedsHuman, 2)
		has(w, kit.Files{"price.sh": kit.Buggy})

		w.Plays("implementer", script.Bash("cat notes/idea.txt data.local"), kit.Fix(), kit.Meanwhile(kit.HandOff(), func() {
			has(w, kit.Files{"price.sh": kit.Buggy})
			w.Put("price.sh", "cents() { echo mine; }\n")
		}))
		w.Holds(w.Deliver(kit.Brief, "--worktree").Ends(4, delivery.Blocked, 0).Result().Reason, "price.sh")
		w.Holds(w.Model.Last("implementer").Results[0], "untracked\nignored")
		has(w, kit.Files{"price.sh": "cents() { echo mine; }\n"})

		w.Put("price.sh", kit.Buggy)
		run := w.Pawl("resume", "--json").Ends(0, delivery.Done, 0).Result().Run
		has(w, kit.Files{"price.sh": kit.Fixed})
		if copies, _ := filepath.Glob(filepath.Join(w.State(), "worktrees", string(run), "*")); len(copies) > 0 {
			w.Error("the copy is still there:", copies)
		}
		w.Pawl("undo").Exits(0)
		has(w, work)
		has(w, kit.Files{"price.sh": kit.Buggy})
	})
}

func TestGCFreesFinishedRunsAndNoOther(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // It cannot fail.
	w.Put("big.local", string(noise))
	finished := w.Deliver(kit.Brief).Exits(0).Result()
	w.Must(os.Remove(w.Path("big.local")))
	w.Put("price.sh", kit.Buggy)
	w.Plays("implementer", kit.Fix(), kit.HandOff().After(script.Status(401)))
	w.Deliver(kit.Brief).Exits(4)

	collect := func(args ...string) engine.Collection {
		return kit.Rows[engine.Collection](w.Pawl(append([]string{"gc", "--json"}, args...)...).Exits(0))[0]
	}
	if young, dry := collect(), collect("--days", "0", "--dry-run"); len(young.Removed) != 0 || len(dry.Removed) != 1 {
		t.Errorf("by default %+v, and dry %+v", young, dry)
	}
	if c := collect("--days", "0"); !slices.Equal(c.Removed, []event.RunID{finished.Run}) || c.Unfinished != 1 || c.Freed < 2_000_000 {
		t.Errorf("collected %+v", c)
	}
	if _, err := os.Stat(finished.Dir); !os.IsNotExist(err) {
		t.Error("the run's directory is still there:", err)
	}
	w.Pawl("resume", "--json").Ends(0, delivery.Done, 0)
	w.Pawl("undo").Exits(0)
	has(w, kit.Files{"price.sh": kit.Buggy})
}
