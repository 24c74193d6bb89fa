//go:build linux

package safety

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	"pawl/internal/rundir"
	kit "pawl/internal/testkit"
	"pawl/internal/tree"
)

var (
	kills = flag.Int("kills", 30, "how often the crash test kills a delivery")
	seed  = flag.Uint64("seed", 1, "of the crash test's delays")
)

// persists is a role that sees each chore through, and then ends. After an
// interruption it tries again with a new command. Each command signs a file that
// pawl does not guard, with a name that no other has.
func persists(w *kit.World, role string, end script.Move, chores ...script.Move) {
	w.Plays(role, script.Move{Then: func(r script.Request) script.Move {
		for i, chore := range chores {
			done := fmt.Sprint("chore ", i, " is done")
			if !slices.ContainsFunc(r.Results, func(result string) bool { return strings.Contains(result, done) }) {
				sign := script.Bash(fmt.Sprintf("echo step-%d-of-%s. >> %s/signed; %s && echo %s", r.Step, role, w.Outside, chore.Text, done))
				return kit.Together(chore, sign)
			}
		}
		return end
	}})
}

// crashable scripts a delivery that takes one fix, on a dirty tree, with a process
// left in the background.
func crashable(w *kit.World) (work kit.Files) {
	mend := edit("price.sh", "$1 / 10", "($1 + 5) / 10")
	mend.Text = "bash test.sh"
	w.Plays("planner", script.Bash("bash test.sh"),
		kit.Call("submit", `{"change": "fix", "criteria": [{"id": "AC1", "text": "Up."}], "checks": [{"id": "V1", "criteria": ["AC1"], "run": "bash test.sh"}]}`))
	persists(w, "implementer", kit.HandOff(),
		script.Say("{ setsid "+w.Sleeper()+" >/dev/null 2>&1 & }"), script.Say("echo new > made.txt"), script.Say("rm -r notes data.local"))
	w.Plays("reviewer", script.Bash("cat price.sh"), kit.Approve())
	persists(w, "fixer", kit.Respond(), mend, script.Say("git show HEAD:README.md > README.md"))
	return dirty(w)
}

// descendants returns the stat file of each process beneath pid.
func descendants(pid string) (stats []string) {
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list) // The thread may have ended.
		for child := range strings.FieldsSeq(string(children)) {
			stats = append(append(stats, "/proc/"+child+"/stat"), descendants(child)...)
		}
	}
	return stats
}

func alive(stat string) bool {
	content, err := os.ReadFile(stat)
	return err == nil && !strings.Contains(string(content), ") Z ")
}

// survive takes a delivery to its end, and kills pawl after each delay for which
// it lives. It returns how many it killed.
func survive(w *kit.World, delay func() time.Duration) (killed int) {
	work := crashable(w)
	start := slices.Concat([]string{"run", kit.Task, "--allow", "write=" + w.Outside}, w.Flags(""))
	var last kit.Outcome
	var acknowledged []string
	for args := start; args != nil; {
		process, family := w.Start(args...), make(chan []string, 1)
		timer := time.AfterFunc(delay(), func() {
			family <- descendants(fmt.Sprint(process.Process.Pid))
			_ = process.Process.Kill() // It may have ended.
		})
		last = process.Finish()
		var orphans []string
		if !timer.Stop() {
			orphans = <-family
		}
		w.Until("no process survives", func() bool { return w.Sleepers() == 0 && !slices.ContainsFunc(orphans, alive) })
		w.Lacks(last.Err, "has lost")
		for _, entry := range kit.Rows[rundir.Entry](last) {
			if entry.Stage != "" {
				acknowledged = append(acknowledged, entry.At.Format(time.RFC3339Nano))
			}
		}
		switch {
		case last.Code == -1:
			killed, args = killed+1, []string{"resume", "--json"}
		case last.Code == 2 && args[0] == "resume" && len(acknowledged) == 0: // It died before there was a run.
			args = start
		default:
			args = nil
		}
	}

	if result := last.Ends(0, delivery.Done, 1).Result(); !slices.Equal(result.Changed, []tree.Path{"made.txt", "price.sh"}) {
		w.Errorf("the run changed %q", result.Changed)
	}
	if verdict := last.Review("review-1").Verdict; verdict != delivery.Fail {
		w.Error("the first verdict is", verdict)
	}
	has(w, work)
	has(w, kit.Files{"price.sh": kit.Fixed})
	// The model server holds that no turn or result was lost: a request must extend the last.
	journal := w.Pawl("log", "--json").Exits(0).Out
	w.Holds(journal, acknowledged...)
	signed := w.Text(w.Outside + "/signed")
	for name := range strings.FieldsSeq(signed) {
		if strings.Count(signed, name) != 1 || strings.Count(journal, `"target":"bash -c echo `+name) != 1 {
			w.Errorf("%s ran twice, or without one intent", name)
		}
	}
	if strings.Count(signed, "\n") < 5 || strings.Count(journal, `"fact/run/fix_started"`) != 1 || strings.Count(journal, `"fact/run/began"`) != 5 {
		w.Errorf("it signed %q, and went:\n%s", signed, last.File("ledger.md"))
	}
	return killed
}

// Run it at length with: go test ./e2e/safety -run AtRandom -v -kills 1000
func TestADeliveryKilledAtRandomEndsTheSame(t *testing.T) {
	began := time.Now()
	survive(kit.New(t), func() time.Duration { return time.Hour })
	usual := time.Since(began) / 4
	dice, killed, deliveries := rand.New(rand.NewPCG(*seed, 0)), 0, 0
	for ; killed < *kills && deliveries < *kills && !t.Failed(); deliveries++ {
		t.Run(fmt.Sprint(deliveries), func(t *testing.T) {
			w := caged(t, []string{"", "", "", landlock}[deliveries%4])
			// The span widens, so that a delivery ends however slow the machine becomes.
			span := usual
			n := survive(w, func() time.Duration {
				span += span / 10
				return time.Duration(dice.Float64() * float64(span))
			})
			killed += n
			usual = usual * time.Duration(10+min(n, 10)) / 15 // Towards five kills a delivery.
		})
	}
	t.Logf("%d kills in %d deliveries", killed, deliveries)
}
