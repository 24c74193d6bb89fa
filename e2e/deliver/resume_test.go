package deliver

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func TestAFinishedRunGivesItsResultAgain(t *testing.T) {
	t.Parallel()
	for code, work := range map[int]script.Move{0: kit.Fix(), 3: kit.Touch()} {
		w := kit.New(t)
		w.Plays("implementer", work, kit.HandOff())
		run, asked := w.Deliver(kit.Brief).Exits(code), w.Saw("")
		w.Put("price.sh", "edited since\n")
		if again := w.Pawl("resume", "--json", "--max-steps", "99").Exits(code); !strings.HasSuffix(run.Out, again.Out) || again.Out == "" || w.Saw("") != asked {
			t.Errorf("a model was called, or the result is now %s", again.Out)
		}
	}
}

func TestAProviderThatRefusesBlocksTheRun(t *testing.T) {
	t.Parallel()
	for says, fault := range map[string]script.Fault{
		"OPENAI_API_KEY": script.Status(401),
		"quota":          {Status: 429, RetryAfter: "259200", Body: `{"error": {"code": "insufficient_quota", "message": "Your quota is spent."}}`},
	} {
		w := kit.New(t)
		w.Plays("implementer", script.Bash("echo once >> count.local"), kit.Fix().After(fault), kit.HandOff())
		run := w.Deliver(kit.Brief).Ends(4, delivery.Blocked, 0)
		w.Holds(run.Result().Reason, says)
		ledger := run.File("ledger.md")
		if run = w.Pawl("resume", "--json").Ends(0, delivery.Done, 0); w.Text("count.local") != "once\n" || run.Result().Steps != 4 {
			t.Errorf("it counted %q, in %d steps", w.Text("count.local"), run.Result().Steps)
		}
		if started(w, 0, 1, 1, 0); !strings.HasPrefix(run.File("ledger.md"), ledger) {
			t.Errorf("the ledger was\n%s\nand is\n%s", ledger, run.File("ledger.md"))
		}
	}
}

func TestARaisedLimitLetsTheSameContextGoOn(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("implementer", script.Bash("echo once >> count.local"), kit.Fix(), kit.HandOff())
	w.Holds(w.Deliver(kit.Brief, "--max-steps", "2").Ends(3, delivery.NeedsHuman, 0).Result().Reason, "2 steps")
	w.Pawl("resume", "--json").Ends(3, delivery.NeedsHuman, 0)
	w.Pawl("resume", "--json", "--max-steps", "3").Ends(0, delivery.Done, 0)
	if n := len(w.Model.Requests("implementer")); n != 3 || w.Text("count.local") != "once\n" {
		t.Errorf("%d requests counted %q", n, w.Text("count.local"))
	}
}

func TestAnotherModelTakesOverInMidRole(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Env = append(w.Env, "ANTHROPIC_API_KEY="+kit.Key, "ANTHROPIC_BASE_URL="+w.URL)
	w.Plays("implementer", script.Bash("echo $((6 * 7))"), kit.Fix().After(script.Status(401)))
	w.Plays("relief", script.Say("Not asked for."), kit.Fix(), kit.HandOff())
	w.Deliver(kit.Brief).Ends(4, delivery.Blocked, 0)
	w.Pawl("resume", "--json", "--role", "implementer=anthropic/relief").Ends(0, delivery.Done, 0)
	w.Holds(w.Model.Last("relief").Results[0], "42")
}

func TestAKillAmidCallsRepeatsNone(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Put("idea.txt", "mine\n")
	w.Plays("implementer", kit.Together(script.Bash("echo a >> count.local"), script.Bash("echo b >> count.local; rm idea.txt; touch made.txt; "+w.Sleeper()), script.Bash("echo c >> count.local")),
		kit.Fix(), kit.HandOff())
	first := w.StartRun(kit.Brief)
	w.Until("the second call sleeps", func() bool { return w.Sleepers() == 1 })
	w.Holds(w.Pawl("resume").Exits(4).Err, "still running")
	w.Holds(w.Deliver(kit.Brief).Exits(4).Err, "--worktree")
	first.Kill()
	w.Until("no process is left", func() bool { return w.Sleepers() == 0 })
	w.Holds(w.Pawl("ls").Out, "interrupted")

	changed(w, w.Pawl("resume", "--json").Ends(0, delivery.Done, 0), "made.txt", "price.sh")
	results := w.Model.Last("implementer").Results
	w.Holds(results[0], "[exit 0]")
	w.Holds(results[1], "outcome unknown", "changed made.txt", "put back: idea.txt")
	w.Holds(results[2], "not run")
	if w.Text("count.local") != "a\nb\n" || w.Text("idea.txt") != "mine\n" {
		t.Errorf("it counted %q, and left %q", w.Text("count.local"), w.Text("idea.txt"))
	}
}

func TestTheUsersEditsDuringARunAreKept(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("implementer", kit.Fix(), kit.Meanwhile(kit.HandOff(), func() { w.Put("mine.txt", "by hand\n") }))
	changed(w, w.Deliver(kit.Brief).Ends(0, delivery.Done, 0), "price.sh")
	w.Pawl("undo").Exits(0)
	if w.Text("mine.txt") != "by hand\n" || w.Text("price.sh") != kit.Buggy {
		t.Errorf("after the undo: %s", w.Git("status", "--porcelain"))
	}
}

func TestAnEditDuringAReviewVoidsItsEvidence(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("reviewer", kit.Meanwhile(kit.Approve(), func() { w.Put("price.sh", "cents() { echo 2; }\n") }))
	w.Plays("fixer", kit.Call("submit", `{"summary": "No.", "cannot": "The user wants it so.", "responses": []}`))
	run := w.Deliver(kit.Brief).Ends(3, delivery.NeedsHuman, 1)
	w.Holds(run.File("ledger.md"), "evidence is void")
	if started(w, 0, 1, 2, 1); run.Review("review-1").Verdict != delivery.Fail || w.Text("price.sh") != "cents() { echo 2; }\n" {
		t.Errorf("the run went:\n%s", run.File("ledger.md"))
	}
}

func TestEveryKindOfWorkspaceIsDelivered(t *testing.T) {
	t.Parallel()
	files := func(w *kit.World) { w.Put("price.sh", kit.Buggy); w.Put("test.sh", kit.Tests) }
	for name, arrange := range map[string]func(*kit.World){
		"no git":    func(w *kit.World) { w.Repo = w.Outside; files(w) },
		"no commit": func(w *kit.World) { w.Repo = w.Outside; w.Git("init", "-q"); files(w) },
		"a monorepo's subfolder": func(w *kit.World) {
			w.Commit(kit.Files{"apps/shop/price.sh": kit.Buggy, "apps/shop/test.sh": kit.Tests, "AGENTS.md": "From the top.\n"})
			w.Repo = w.Path("apps/shop")
			w.Plays("implementer", script.Bash("echo x >> ../../README.md"), kit.Fix(), kit.HandOff())
			w.Cleanup(func() {
				w.Holds(w.Saw("implementer"), "From the top.")
				w.Lacks(w.Text("../../README.md"), "x")
			})
		},
		"a linked worktree": func(w *kit.World) {
			w.Git("worktree", "add", "-q", filepath.Join(w.Outside, "linked"))
			w.Repo = filepath.Join(w.Outside, "linked")
		},
		"a link to a folder with an odd name": func(w *kit.World) {
			odd := filepath.Join(w.Outside, "a b,c:d é")
			w.Must(os.Rename(w.Repo, odd))
			w.Must(os.Symlink(odd, w.Repo))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := kit.New(t)
			arrange(w)
			changed(w, w.Deliver(kit.Brief).Ends(0, delivery.Done, 0), "price.sh")
			if w.Pawl("undo").Exits(0); w.Text("price.sh") != kit.Buggy {
				t.Errorf("the undo left %q", w.Text("price.sh"))
			}
		})
	}
}

func TestAProjectIsBuiltInAnEmptyFolder(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Repo = w.Outside
	w.Plays("implementer", script.Use("write", kit.Files{"path": "price.sh", "content": kit.Fixed}), script.Use("write", kit.Files{"path": "test.sh", "content": kit.Tests}), kit.HandOff())
	changed(w, w.Deliver(strings.Replace(kit.Brief, `"fix"`, `"feature"`, 1)).Exits(0), "price.sh", "test.sh")
	w.Pawl("undo").Exits(0)
	if left, err := os.ReadDir(w.Repo); err != nil || len(left) > 0 {
		t.Errorf("the undo left %v (%v)", left, err)
	}
}
