package protocol

import (
	"fmt"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func TestMain(m *testing.M) { kit.Main(m) }

// releasing returns a brief that deploys to the world's outside folder, $OUT.
func releasing(w *kit.World, deploy, more string) string {
	return kit.Brief + fmt.Sprintf(`
[[criteria]]
id = "AC2"
text = "The deployed copy rounds up."

[[checks]]
id = "V2"
criteria = ["AC2"]
kind = "release"
phase = "post_release"
run = "! touch %[1]s/by-check && grep -q '+ 5' %[1]s/price.sh"

[release]
run = "OUT=%[1]s; echo deploy >> $OUT/log; %[2]s"
write = [%[1]q]
%[3]s
`, w.Outside, deploy, more)
}

const copyIt = "cp price.sh $OUT/"

func log(w *kit.World) string { return w.Text(w.Outside + "/log") }

func TestReleaseWaitsForAuthorizationAndGetsItsOwnReview(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("implementer", script.Bash("touch "+w.Outside+"/by-author"), kit.Fix(), kit.HandOff())
	w.Deliver(releasing(w, copyIt, "")).Ends(4, delivery.Blocked, 0)
	if w.Pawl("resume", "--json").Ends(4, delivery.Blocked, 0); log(w) != "" {
		t.Fatal("released unasked")
	}
	run := w.Pawl("resume", "--json", "--allow", "release").Ends(0, delivery.Done, 0)
	if review := run.Review("release-review-1"); review.Attempt != 1 || review.Verdict != delivery.Pass || w.Model.Started("reviewer") != 2 {
		t.Errorf("the release's review is %+v", review)
	}
	if w.Pawl("resume", "--allow", "release").Exits(0); log(w) != "deploy\n" || w.Exists(w.Outside+"/by-author") {
		t.Errorf("the log is %q, or the author had the release's access", log(w))
	}
}

func TestPlannersReleaseIsAuthorizedOnlyOnceItCanBeRead(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("planner", kit.Call("submit", `{"change": "fix", "criteria": [{"id": "AC1", "text": "Halves round up."}], "checks": [
		{"id": "V1", "criteria": ["AC1"], "run": "bash test.sh"},
		{"id": "V2", "criteria": ["AC1"], "phase": "post_release", "run": "test -s %[1]s/log"}],
		"release": {"run": "echo deploy >> %[1]s/log", "write": [%[1]q]}}`, w.Outside))
	w.Holds(w.Deliver("", "--allow", "release").Ends(4, delivery.Blocked, 0).File("brief.md"), "echo deploy")
	if log(w) != "" {
		t.Fatal("a command that nobody had seen was released")
	}
	w.Pawl("resume", "--json", "--allow", "release").Ends(0, delivery.Done, 0)
}

func TestFailedReleasesRollBackAndShareTheTwoFixes(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("implementer", kit.Touch(), kit.HandOff())
	w.Model.Script("fixer", script.Context{kit.Fix(), kit.Respond()}, script.Context{kit.Touch(), kit.Respond()})
	plan := releasing(w, "echo stale > $OUT/price.sh", fmt.Sprintf(`rollback = "echo back >> %s/log"`, w.Outside))
	run := w.Deliver(plan, "--allow", "release", "--allow", "commit").Ends(3, delivery.NeedsHuman, 2)
	if log(w) != "deploy\nback\ndeploy\nback\n" || w.Git("rev-list", "--count", "HEAD") != "1\n" {
		t.Errorf("the log is %q, or something was committed", log(w))
	}
	for _, name := range []string{"release-review-1", "release-review-2"} {
		if run.Review(name).Verdict != delivery.Fail {
			t.Errorf("%s did not fail", name)
		}
	}
}

func TestCrashInMidReleaseNeverDeploysTwiceUnasked(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	running := w.StartRun(releasing(w, "test -e $OUT/again || sleep 120; "+copyIt, ""), "--allow", "release")
	w.Until("it deploys", func() bool { return log(w) != "" })
	running.Kill()
	if w.Holds(w.Pawl("resume", "--json").Ends(4, delivery.Blocked, 0).Result().Reason, "outcome is unknown"); log(w) != "deploy\n" {
		t.Fatalf("the log is %q", log(w))
	}
	w.Put(w.Outside+"/again", "")
	if run := w.Pawl("resume", "--json", "--allow", "release").Ends(0, delivery.Done, 0); run.Review("release-review-2").Verdict != delivery.Pass {
		t.Error("the second attempt has no review of its own")
	}
}

func TestCommitHoldsTheRunsChangeAndNamesItsReceipt(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Put("README.md", "# Prices\nstaged\n")
	w.Git("add", "README.md")
	run := w.Deliver(kit.Brief, "--allow", "commit").Ends(0, delivery.Done, 0)
	if files, status := w.Git("show", "--name-only", "--format="), w.Git("status", "--porcelain"); files != "price.sh\n" || status != "M  README.md\n" {
		t.Errorf("committed %q, and left %q", files, status)
	}
	digest := w.Git("log", "-1", "--format=%(trailers:key=Pawl-Receipt,valueonly,separator=)")
	w.Holds(run.File("receipt.json"), fmt.Sprintf(`"digest": %q`, digest[:len(digest)-1]))
}
