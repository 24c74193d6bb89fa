package protocol

import (
	"fmt"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func TestReleaseScriptThatAnAuthorEditedIsAuthorizedAgain(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Commit(kit.Files{"deploy.sh": "cp price.sh " + w.Outside + "\n"})
	w.Plays("implementer", script.Bash("echo '# more' >> deploy.sh"), kit.Fix(), kit.HandOff())
	w.Holds(w.Deliver(releasing(w, "sh ./deploy.sh", ""), "--allow", "release").Ends(4, delivery.Blocked, 0).Result().Reason, "deploy.sh")
	if log(w) != "" {
		t.Fatal("an edited script ran with the release's access")
	}
	w.Pawl("resume", "--json", "--allow", "release").Ends(0, delivery.Done, 0)
}

func TestReleasedRunIsNotDoneOnceItsChangeIsGone(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	plan := releasing(w, copyIt, "\n[[checks]]\nid = 'V3'\ncriteria = ['AC2']\nphase = 'post_release'\nneeds = 'host'\nsteps = 'Look.'")
	run := string(w.Deliver(plan, "--allow", "release").Ends(4, delivery.Blocked, 0).Result().Run)
	w.Pawl("undo").Exits(0)
	w.Pawl("waive", run, "V3", "--reason", "No host.").Exits(0)
	w.Holds(w.Pawl("resume", "--json").Ends(4, delivery.Blocked, 0).Result().Reason, "no longer holds")
	w.Pawl("undo").Exits(0)
	if w.Pawl("resume", "--json").Ends(0, delivery.DoneWithNotes, 0); log(w) != "deploy\n" {
		t.Errorf("the log is %q", log(w))
	}
}

func TestWorktreeIsCheckedAgainAfterAMerge(t *testing.T) {
	t.Parallel()
	for code, edit := range map[int]string{0: "# harmless\n", 3: "cents() { echo 0; }\n"} {
		w := kit.New(t)
		const tail = "#\n#\n#\n#\n"
		w.Commit(kit.Files{"price.sh": kit.Buggy + tail})
		handOff := kit.HandOff()
		handOff.Before = func() { w.Put("price.sh", kit.Buggy+tail+edit) }
		w.Plays("implementer", kit.Fix(), handOff)
		w.Holds(w.Deliver(kit.Brief, "--worktree").Exits(code).File("ledger.md"), "checked again")
		if got := w.Text("price.sh"); got != kit.Fixed+tail+edit {
			t.Errorf("price.sh holds %q", got)
		}
	}
}

func TestUncommittedSettingsAddChecksAndDisplaceNone(t *testing.T) {
	t.Parallel()
	settings := func(command string) string { return fmt.Sprintf("[[checks]]\nrun = %q\n", command) }
	w := kit.New(t)
	w.Commit(kit.Files{"Makefile": "test:\n\tbash test.sh\n"})
	kit.Need(t, "make")
	w.Put("pawl.toml", settings("true"))
	w.Pawl("verify").Exits(3)
	w.Plays("agent", kit.Touch(), script.Say("Done."))
	w.Pawl(append(append([]string{"exec"}, w.Flags("")...), "Tidy")...).Exits(3)
	w.Put(".git/info/exclude", "pawl.toml\n")
	w.Pawl("verify").Exits(3)

	w.Put("price.sh", kit.Fixed)
	w.Pawl("verify").Exits(0)
	w.Put(".git/info/exclude", "")
	w.Put("pawl.toml", settings("false"))
	w.Pawl("verify").Exits(3)
}
