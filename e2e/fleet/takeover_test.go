//go:build linux

package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func TestAnotherWorkerGoesOnWithTheFixCountIntact(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first := r.worker("first")
	stop, turn := r.stopAt(script.Bash("cat price.sh new/file; ls"))
	r.Plays("implementer", kit.Touch(), kit.HandOff())
	r.Plays("fixer", script.Bash("mkdir new; echo kept > new/file; echo lost > x.local; rm README.md"), turn, kit.Respond())
	run := r.submit()
	r.reach(stop)
	first.end(syscall.SIGKILL)
	stop.open()
	second := r.worker("second")

	ended := run.Finish().Ends(3, delivery.NeedsHuman, 2)
	r.Holds(second.said(), "taken over from first")
	for _, request := range r.Model.Requests("fixer") {
		if request.Step == 2 {
			r.Holds(request.Results[1], "# rounding reviewed\nkept\n")
			r.Lacks(request.Results[1], "README.md")
			r.Holds(strings.Join(request.Said, "\n"), "rebuilt from snapshots", "x.local")
			break
		}
	}
	if r.Model.Started("implementer") != 1 || r.Model.Started("fixer") != 2 || len(ended.Result().Changed) != 3 {
		t.Errorf("the run changed %q:\n%s", ended.Result().Changed, ended.File("ledger.md"))
	}
}

func TestAWorkerThatComesBackIsFenced(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first := r.worker("first", "--allow", "write="+r.Outside, "--allow", "release")
	stop, turn := r.stopAt(script.Bash("echo $HOME >> " + filepath.Join(r.Outside, "effects")))
	r.Plays("implementer", kit.Fix(), turn, kit.HandOff())
	release := "\n[release]\nrun = 'echo $HOME >> " + r.Outside + "/releases'\nwrite = ['" + r.Outside + "']\n"
	run := r.StartRun(kit.Brief+"\n[[checks]]\nid = 'V2'\ncriteria = ['AC1']\nphase = 'post_release'\nrun = 'test -s "+r.Outside+"/releases'\n"+release,
		"--fleet", r.url, "--allow", "release")
	r.reach(stop)
	first.signal(syscall.SIGSTOP)
	stop.open() // Its next turn, which has an effect, is there when it wakes.
	second := r.worker("second", "--allow", "write="+r.Outside, "--allow", "release")
	id := string(run.Finish().Ends(0, delivery.Done, 0).Result().Run)
	entries := r.stream("PAWL_RUNS").CachedInfo().State.Msgs

	first.signal(syscall.SIGCONT)
	first.await("fenced")
	for _, name := range []string{"effects", "releases"} {
		if got := r.Text(filepath.Join(r.Outside, name)); got != second.Home+"\n" {
			t.Errorf("the %s are by %q", name, got)
		}
	}
	if now := r.stream("PAWL_RUNS").CachedInfo().State.Msgs; now != entries || len(events(r.World, id, delivery.Ended{}.Topic())) != 1 {
		t.Errorf("the log had %d entries, and has %d", entries, now)
	}

	r.Must(os.Remove(filepath.Join(r.Outside, "releases")))
	r.Deliver(kit.Brief+"\n[[checks]]\nid = 'V2'\ncriteria = ['AC1']\nphase = 'post_release'\nrun = 'true'\n"+release, "--fleet", r.url).Ends(4, delivery.Blocked, 0)
	if r.Text(filepath.Join(r.Outside, "releases")) != "" {
		t.Error("a worker released what its submitter had not authorized")
	}
}

func TestASecondSignalHandsOver(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first := r.worker("first")
	stop, turn := r.stopAt(kit.HandOff())
	r.Plays("implementer", kit.Fix(), turn)
	run := r.submit()
	r.reach(stop)
	r.worker("second")
	first.signal(syscall.SIGTERM)
	first.await("draining")
	if code := first.end(syscall.SIGTERM); code != 0 {
		t.Errorf("exit %d", code)
	}
	id := string(run.Finish().Ends(0, delivery.Done, 0).Result().Run)
	if ends := events(r.World, id, delivery.Ended{}.Topic()); len(ends) != 1 {
		t.Errorf("it ended %d times", len(ends))
	}
	r.Holds(first.said(), "handed over")
}
