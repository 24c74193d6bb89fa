package workspace

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
)

// TestVictim is the process that crash kills. Its last command says when.
func TestVictim(t *testing.T) {
	dir := os.Getenv("VICTIM_DIR")
	if dir == "" {
		t.Skip("it only runs as another test's child")
	}
	r := rigIn(t, dir)
	r.Backend = os.Getenv("VICTIM_BACKEND")
	r.capture().enter().role(`echo run >>.gitignore;` + os.Getenv("VICTIM_FIRST"))
	r.check(r.desk.thread.Record())
	if last := os.Getenv("VICTIM_LAST"); last != "" {
		must(r.desk.Do(t.Context(), func() error {
			_, err := r.desk.Run(t.Context(), gate.Command{Argv: gate.Bash(last + "; echo now; exec sleep 60"), Stdout: os.Stdout})
			return err
		}))
	}
	must(os.Stdout.WriteString("now\n"))
	time.Sleep(time.Minute)
}

// crash runs first to its end in another process, and kills that during last.
func (r *rig) crash(first, last string) {
	r.Helper()
	cmd := exec.Command(os.Args[0], "-test.run=^TestVictim$")
	cmd.Env = append(os.Environ(), "VICTIM_DIR="+filepath.Dir(r.Workspace), "VICTIM_BACKEND="+r.Backend, "VICTIM_FIRST="+first, "VICTIM_LAST="+last)
	output := bufio.NewReader(must(cmd.StdoutPipe()))
	r.check(cmd.Start())
	line, _ := output.ReadString('\n')
	r.check(cmd.Process.Kill())
	if err := cmd.Wait(); line == "PASS\n" && os.Getenv("CI") == "" {
		r.Skip("there is no such cage here")
	} else if line != "now\n" {
		r.Fatalf("the victim said %q and ended with %v", line, err)
	}
	r.journal = must(journal.Open(r.Places.State))
	claim := must(r.journal.Claim(journal.Run{ID: r.Run}))
	r.Cleanup(func() {
		claim.Release()
		r.check(r.journal.Close())
	})
	r.thread = claim.Thread(event.Runtime)
	r.openGate(r.Authority)
}

func TestAKillInMidCommandLosesNothing(t *testing.T) {
	backends(t, dirty, func(_ *testing.T, r *rig) {
		before := r.photo()
		r.crash("", `rm notes.txt run.log; git show HEAD:b.txt >b.txt; touch half; git config a.b c 2>/dev/null`)
		r.equal("that the run was interrupted", must(Load(r.journal, r.Run)).Interrupted(), true)
		report := r.reopen().w.Recovered()
		r.equal("changed", report.Changed, paths("half"))
		r.equal("restored", report.Restored[len(report.Restored)-3:], paths("b.txt", "notes.txt", "run.log"))
		r.equal("the changes", r.changes(), "modified .gitignore, added half")
		r.equal("the second report", r.reopen().w.Recovered(), Report{})
		r.undo()
		r.looksLike(before)
	})
}

func TestAfterAKillBetweenCommandsEditsAreTheUsers(t *testing.T) {
	r := newRig(t, dirty)
	r.crash(`rm run.log`, "")
	r.user(`rm notes.txt; touch mine`)
	r.equal("the report", r.reopen().w.Recovered(), Report{})
	r.equal("the changes", r.changes(), "modified .gitignore")
}

func TestAKillWithABackgroundProcessLeavesTheRunSuspect(t *testing.T) {
	r := newRig(t, dirty)
	r.crash(`rm run.log; sleep 60 >/dev/null 2>&1 &`, "")
	r.user(`rm notes.txt`)
	r.equal("the report", r.reopen().w.Recovered(), Report{Restored: paths("notes.txt")})
}

func TestWhatIsWrittenWellAfterAKillIsTheUsers(t *testing.T) {
	r := newRig(t, dirty)
	r.crash("", `touch half`)
	death := time.Now()
	beat(r.gate, death.Add(-beatSlack))
	for !changedAt(must(os.Stat(r.Workspace))).After(death) {
		r.user(`rm -f mine; touch mine`)
	}
	r.equal("the report", r.reopen().w.Recovered(), Report{Changed: paths("half")})
}

func TestARunWithoutABaseline(t *testing.T) {
	r := newRig(t, "")
	r.begin()
	if _, err := Reopen(t.Context(), r.gate, r.thread); !errors.Is(err, ErrNoBaseline) {
		t.Errorf("Reopen returns %v", err)
	}
}

func TestTheBaselineIsOnDiskBeforeAnotherThreadActs(t *testing.T) {
	r := newRig(t, dirty)
	r.begin()
	r.w = must(Capture(t.Context(), r.gate, r.thread, "", ToEnter))
	defer r.w.Close()
	r.equal("the report", r.enter().role(`rm notes.txt`), Report{Restored: paths("notes.txt")})
}

func TestAHistoryFromElsewhereMayEndAShiftThatNeverBegan(t *testing.T) {
	r := newRig(t, "").capture()
	r.check(r.thread.Record(Left{fileClock()}))
	r.equal("being interrupted", must(Load(r.journal, r.Run)).Interrupted(), false)
}
