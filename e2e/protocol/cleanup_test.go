package protocol

import (
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func litters() []script.Move {
	return []script.Move{
		script.Bash("mkdir -p __pycache__ node_modules/x old/__pycache__; touch __pycache__/a node_modules/x/a old/__pycache__/new data.local"),
		kit.Call("bash", `{"command": "sleep 120", "background": true}`),
	}
}

func TestSuccessRemovesOnlyWhatIsTemporaryAndTheRunsOwn(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Commit(kit.Files{".gitignore": "*.local\n__pycache__/\nnode_modules/\n", "old/keep": ""})
	w.Put("old/__pycache__/mine", "")
	w.Plays("implementer", append(litters(), kit.Fix(), kit.HandOff())...)
	run := w.Deliver(kit.Brief).Ends(0, delivery.Done, 0)
	for path, want := range map[string]bool{"__pycache__": false, "node_modules/x/a": true, "data.local": true, "old/__pycache__/mine": true} {
		if w.Exists(path) != want {
			t.Errorf("%s exists: %t", path, !want)
		}
	}
	w.Holds(run.File("ledger.md"), "pycache", "removed, and seen to be gone", "data.local: kept", "job 1 of implementer/1, for sleep 120", "ended, and seen to be gone")
}

func TestFailureLeavesEverythingToBeLookedInto(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("implementer", append(litters(), kit.Touch(), kit.HandOff())...)
	w.Lacks(w.Deliver(kit.Brief).Ends(3, delivery.NeedsHuman, 2).File("ledger.md"), "removed")
	if !w.Exists("__pycache__/a") {
		t.Error("a failed run's output was removed")
	}
}

func TestWorktreeIsRemovedOnlyAfterASuccess(t *testing.T) {
	t.Parallel()
	for code, move := range map[int]script.Move{0: kit.Fix(), 3: kit.Touch()} {
		w := kit.New(t)
		w.Plays("implementer", move, kit.HandOff())
		run := w.Deliver(kit.Brief, "--worktree").Exits(code)
		if w.Holds(run.File("ledger.md"), "worktree"); w.Exists(w.State()+"/worktrees/"+string(run.Result().Run)) != (code != 0) {
			t.Errorf("after exit %d:\n%s", code, run.File("ledger.md"))
		}
	}
}

func TestNewDeliveryStartsFromAnEarlierOnesBriefAndFindings(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("implementer", kit.Touch(), kit.HandOff())
	w.Plays("reviewer", kit.Approve(kit.Finding(delivery.High, delivery.InScope)))
	first := w.Deliver(kit.Brief).Exits(3).Result().Run

	w.Plays("planner", kit.Call("submit", `{"change": "fix", "criteria": [{"id": "AC1", "text": "Half a cent rounds up."}],
		"checks": [{"id": "V1", "criteria": ["AC1"], "run": "bash test.sh"}]}`))
	w.Plays("implementer", kit.Fix(), kit.HandOff())
	w.Plays("reviewer", kit.Approve())
	w.Pawl(append(append([]string{"run"}, w.Flags("")...), "--from", string(first), "Add five first")...).Ends(0, delivery.Done, 0)
	for _, role := range []string{"planner", "implementer", "reviewer"} {
		w.Holds(w.Model.Last(role).Said[0], "Add five first", kit.Task, "Half a cent rounds up.", "Negative amounts round the wrong way.")
	}
}
