package harness

import (
	"slices"
	"testing"

	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
	"pawl/internal/tree"
)

// holding is a last move that waits for done.
func holding(done <-chan struct{}) script.Move {
	move := script.Say("Finished.")
	move.Before = func() { <-done }
	return move
}

func TestLeaseBindsAnAgentThatIsAlreadyAtWork(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Commit(kit.Files{"docs/a.md": "a\n"})
	w.Put("docs/draft.md", "the user's\n")
	done := make(chan struct{})
	w.Plays("holder", kit.Call("fs_lease", `{"path": "docs"}`), script.Bash("until [ -e wait.local ]; do sleep 0.01; done; echo holder >> docs/a.md"), holding(done))
	w.Plays("rival",
		script.Bash("cd docs; touch ../began.local; sleep 120"),
		script.Bash("echo rival >> docs/a.md; echo rival >> README.md; touch wait.local; until grep -q holder docs/a.md; do sleep 0.01; done"),
		kit.Call("fs_lease", `{"path": "."}`), script.Say("Finished."))

	rival := exec(w, "rival", "Edit")
	w.Until("the rival is inside docs", func() bool { return w.Exists("began.local") })
	holder := exec(w, "holder", "Hold")
	changed := rival.Finish().Exits(0).Result().Changed
	w.Holds(w.Pawl("leases").Out, w.Path("docs"))
	close(done)
	holder.Finish().Exits(0)

	results := w.Model.Last("rival").Results
	w.Holds(results[0], "stopped because", "leased")
	w.Holds(results[1], "Read-only file system")
	w.Holds(results[2], "is leased to hold-")
	if w.Text("docs/a.md") != "a\nholder\n" || !slices.Equal(changed, []tree.Path{"README.md"}) {
		t.Errorf("docs/a.md holds %q, and the rival is said to have changed %q", w.Text("docs/a.md"), changed)
	}
	w.Lacks(w.Pawl("leases").Out, "docs")
}

func TestDeliveryHoldsItsWorkspace(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	done, fix := make(chan struct{}), kit.Fix()
	fix.Before = func() { <-done }
	w.Plays("implementer", fix, kit.HandOff())
	w.Plays("rival", script.Bash("echo rival >> README.md"), script.Say("Finished."))
	first := w.StartRun(kit.Brief)
	w.Until("the delivery works", func() bool { return w.Model.Started("implementer") == 1 })

	w.Holds(w.Deliver(kit.Brief).Exits(4).Err, "--worktree")
	exec(w, "rival", "Edit").Finish().Exits(0)
	w.Holds(w.Model.Last("rival").Results[0], "Read-only file system")
	close(done)
	first.Finish().Exits(0)
}
