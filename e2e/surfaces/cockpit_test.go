//go:build unix

package surfaces

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

const onADevice = `
[[checks]]
id = "V2"
criteria = ["AC1"]
kind = "runtime"
needs = "device"
steps = "On a phone, read the receipt."
`

func question() script.Move {
	return kit.Call("ask_human", `{"question": "Which way do refunds round?", "options": ["away from zero", "towards zero"]}`)
}

func TestRunFinishesAfterItsCockpitIsKilled(t *testing.T) {
	t.Parallel()
	w := world(t)
	fix, release := held(w, kit.Fix())
	w.Plays("implementer", fix, kit.HandOff())
	first := open(w).shows("No runs yet").press("n", "Round half", newLine, "a cent up", enter).shows("The implementer is at work", "✗ fail", "pending")
	first.kill()

	frozen := open(w).shows("The implementer is at work")
	w.Must(frozen.cmd.Process.Signal(syscall.SIGSTOP))
	release()
	w.Pawl("attach", "--json").Ends(0, delivery.Done, 0)
	w.Holds(w.Saw("planner"), `Round half\na cent up`)
	if w.Text("price.sh") != kit.Fixed {
		t.Errorf("price.sh is %q", w.Text("price.sh"))
	}

	w.Must(frozen.cmd.Process.Signal(syscall.SIGCONT))
	fresh := open(w).shows("✓ Done", "reviewer ✓", "✗ fail", "✓ pass", "context")
	frozen.until("equalled that of a fresh cockpit", func(screen string) bool { return screen == fresh.screen() })
}

func TestKilledRunShowsAsInterruptedAndResumes(t *testing.T) {
	t.Parallel()
	w := world(t)
	fix, release := held(w, kit.Fix())
	w.Plays("implementer", fix, kit.HandOff())
	run := w.StartRun(kit.Brief)
	c := open(w).shows("The implementer is at work").press("4").shows("● lease").press("1")
	run.Kill()
	release()
	c.shows("! Interrupted").press("r").shows("✓ Done")
}

func TestSteerCancelAndResume(t *testing.T) {
	t.Parallel()
	w := world(t)
	fix, release := held(w, kit.Fix())
	w.Plays("implementer", fix, kit.HandOff())
	w.Pawl("run", "--detach", kit.Task).Exits(0)
	c := open(w).shows("The implementer is at work").press("s", "Leave the README alone", enter).shows("at its next step")
	c.press("c").shows("Cancel this run?").press(enter, "n").drops("Cancel this run?").shows("● Running")
	c.press(escape).shows("Cancel this run?").press("y").shows("! Cancelled")
	release()
	c.press("r").shows("✓ Done")
	w.Holds(w.Saw("implementer"), "Leave the README alone")
	w.Lacks(c.screen(), "signal")
}

func TestAnswerWaiveUndoAndReport(t *testing.T) {
	t.Parallel()
	w := world(t)
	w.Plays("implementer", question(), kit.Fix(), kit.HandOff())
	dir := w.Deliver(kit.Brief + onADevice).Exits(4).Result().Dir
	c := open(w).shows("Inbox (1)", "It waits for you").press("2").shows("Which way do refunds round?").press(enter, "\t\t").shows("› towards zero")
	c.press(enter).shows("the run goes on").press("1").shows("V2 is blocked", "w waive")
	w.Holds(w.Saw("implementer"), "towards zero")
	c.press("w", "No phone here", enter).shows("Done with notes", "! waived", "No phone here").drops("Inbox (")

	c.press("u").shows("Take back the run's changes?", "restore price.sh").press("y").shows("Undone")
	if w.Text("price.sh") != kit.Buggy {
		t.Errorf("after the undo, price.sh is %q", w.Text("price.sh"))
	}
	c.press("/", "html", enter).shows("Wrote ")
	w.Holds(w.Text(filepath.Join(dir, "report.html")), "No phone here")
}

func TestConversationWithAnEditor(t *testing.T) {
	t.Parallel()
	w := world(t)
	w.Model.Script("agent", script.Context{script.Say("In price.sh.")}, script.Context{script.Say("By test.sh.")})
	c := open(w, "EDITOR=sed -i s/what/how/").press("t", "Where are prices rounded?", enter).shows("✓ Answered", "│ In price.sh.", "Reply")
	c.press("And what is that tested?", edit).shows("› And how is that tested?")
	c.press(enter).shows("│ Where are prices rounded?", "│ In price.sh.", "│ By test.sh.")
	w.Holds(w.Model.Last("agent").Body, "And how is that tested?", "In price.sh.")
}

func TestWithoutAModelTheDraftIsKept(t *testing.T) {
	t.Parallel()
	w := kit.Empty(t)
	w.Env = w.Env[:2] // PATH and HOME
	c := open(w).press("n", "A long task", enter).shows("ANTHROPIC_API_KEY", "› A long task")
	c.press(escape).drops("A long task").press("n").shows("› A long task").press(escape, "q")
	<-c.closed
	if err := c.cmd.Wait(); err != nil || c.emulator.IsAltScreen() {
		t.Errorf("it left with %v, and on the alternate screen: %t", err, c.emulator.IsAltScreen())
	}
}

func TestFailingCheckStaysAboveEveryView(t *testing.T) {
	t.Parallel()
	w := world(t)
	w.Plays("implementer", script.Bash("seq 100 140"), kit.Touch(), kit.HandOff())
	w.Deliver(kit.Brief).Exits(3)
	c := open(w)
	for _, view := range []string{"Criteria and checks", "pawl checks", "+ # rounding reviewed", "found by pawl", "Stages"} {
		c.shows("✗ Needs human", "✗ V1 fails: exit 1", view).press(right)
	}
	c.press(right, "g").shows("lines folded", "│ 140").drops("│ 100")
	c.press("e", "g", "]", down, down, down).until("unfolded the output", func(screen string) bool { return !strings.Contains(screen, "folded") })
	c.press("e", "g").shows("lines folded")
	w.Holds(c.screen(), "✗ V1 fails")
}

func TestSignalStaysUntilItIsSeen(t *testing.T) {
	t.Parallel()
	w := world(t)
	c := open(w).shows("No runs yet")
	w.Pawl("emit", "signal/pain", "--payload", `{"why": "The disk is full"}`).Exits(0)
	for _, key := range []string{"2", "3", "4", "5", "?"} {
		c.press(key).shows("! 1 signal", "The disk is full")
	}
	second := open(w).shows("! 1 signal").press("m").shows("Marked as seen")
	c.drops("! 1 signal")
	w.Pawl("emit", "in/human/owner", "--payload", `{"text": "Nightly is green"}`).Exits(0)
	second.shows("Inbox (1)")
	w.Lacks(open(w).press("2").shows("Nightly is green").screen(), "1 signal")
}

func TestApproveAndRevoke(t *testing.T) {
	t.Parallel()
	w := world(t)
	w.Configure(fmt.Sprintf("[agents.triage]\nworkspace = %q\nrequest = ['net=example.org']\n", w.Repo))
	c := open(w).press("3").shows("triage", "waits for its grants").press("2").shows("Request for authority")
	c.press(enter).shows("Approve 1 grant for agent/triage?", "net=example.org").press(enter, "n").drops("Approve 1")
	w.Holds(w.Pawl("grants").Out, "pending")
	c.press(enter, "y").shows("Approved 1 grant").press("3").shows("takes mail").press(enter, "Look at the queue", enter).shows("Sent.")
	w.Holds(w.Pawl("history", "--json", "--topic", "in/agent/triage").Out, "Look at the queue")
	c.press("4").shows("✓ approved").press("x").shows("Revoke 1 grant").press("y").shows("✗ revoked")
	w.Holds(w.Pawl("grants").Out, "revoked")
}

func TestNoColourWideCharactersAndResizing(t *testing.T) {
	t.Parallel()
	w := world(t)
	wide := strings.Repeat("半分は切り上げる", 8) + "終"
	w.Deliver(strings.Replace(kit.Brief, "Half a cent rounds up.", wide, 1)).Exits(0)
	w.Pawl("verify", "--check", "true")
	colour := regexp.MustCompile(`\x1b\[([0-9]*;)*(3[0-8]|4[0-8]|9[0-7])(;[0-9]*)*m`)
	if c := open(w).shows("Round half"); !colour.MatchString(c.output()) {
		t.Error("there is no colour without NO_COLOR")
	}
	c := open(w, "NO_COLOR=1").shows("Verify that").press(down).shows("✗ fail", "✓ pass", "終", "? help")
	if n := strings.Count(c.screen(), "半"); n != 8 {
		t.Errorf("%d of 8 wide characters survived:\n%s", n, c.screen())
	}
	erased := strings.Count(c.output(), "\x1b[2J")
	c.press(right).shows("pawl checks").press(left, up).drops("終")
	if strings.Count(c.output(), "\x1b[2J") != erased {
		t.Error("it erases the whole screen to redraw, which flickers")
	}
	c.resize(140, 40)
	c.until("listed the runs at the side", func(screen string) bool { return strings.Count(screen, "│") >= 36 })
	if found := colour.FindString(c.output()); found != "" {
		t.Errorf("it wrote %q in spite of NO_COLOR", found)
	}
}

func TestWithoutATerminalThereIsHelp(t *testing.T) {
	t.Parallel()
	w := kit.Empty(t)
	w.Holds(w.Pawl().Exits(0).Out, "Usage:", "cockpit")
	w.Holds(w.Pawl("attach", "--help").Exits(0).Out, "Follow a run to its end", "RUN is an ID")
	w.Holds(w.Pawl("design", "--check", "true", "Plan").Exits(2).Err, "unknown flag")
	w.Holds(w.Pawl("reprot").Exits(2).Err, "report")
}
