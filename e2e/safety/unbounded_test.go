//go:build linux

package safety

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

var commands = flag.Int("commands", 60, "how many commands of 5 MB must leave memory flat")

// each is a move that depends on how often it has been asked for, from 1, in any context.
func each(move func(n int, r script.Request) script.Move) script.Move {
	var n atomic.Int32
	return script.Move{Then: func(r script.Request) script.Move { return move(int(n.Add(1)), r) }}
}

func TestCancelEndsAStubbornTreeAndCanBeResumed(t *testing.T) {
	t.Parallel()
	for name, cancel := range map[string]func(*kit.World, *kit.Process){
		"SIGINT":      func(w *kit.World, p *kit.Process) { w.Must(p.Process.Signal(syscall.SIGINT)) },
		"SIGTERM":     func(w *kit.World, p *kit.Process) { w.Must(p.Process.Signal(syscall.SIGTERM)) },
		"pawl cancel": func(w *kit.World, _ *kit.Process) { w.Pawl("cancel").Exits(0) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := kit.New(t)
			w.Put("idea.txt", "mine\n")
			stubborn := fmt.Sprintf("trap '' INT TERM; echo once | tee -a count.local; rm idea.txt; setsid %s & %[1]s", w.Sleeper())
			w.Plays("implementer", kit.Together(script.Bash(stubborn), write("late.txt", "x")), kit.Fix(), kit.HandOff())
			run := w.StartRun(kit.Brief)
			w.Until("the tree sleeps", func() bool { return w.Sleepers() == 2 })
			cancel(w, run)
			if run.Finish().Ends(130, delivery.Cancelled, 0); w.Sleepers() > 0 {
				t.Error("a process outlived pawl")
			}
			has(w, kit.Files{"idea.txt": "mine\n"})
			w.Pawl("cancel").Exits(2)

			w.Pawl("resume", "--json").Ends(0, delivery.Done, 0)
			results := w.Model.Last("implementer").Results
			w.Holds(results[0], "once\n[stopped because it was interrupted]")
			w.Holds(results[1], "not run")
			has(w, kit.Files{"count.local": "once\n", "late.txt": ""})
		})
	}
}

func TestCancelReachesEveryWait(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("implementer", kit.Fix().After(script.Stall()), kit.HandOff())
	// The check hangs once the bug is mended, until a file outside lets it go.
	run := w.StartRun(kit.Brief, "--check", fmt.Sprintf("! grep -q '+ 5' price.sh || test -e %s/go || %s", w.Outside, w.Sleeper()))
	w.Until("the model is asked", func() bool { return w.Model.Started("implementer") == 1 })
	w.Pawl("cancel").Exits(0)
	run.Finish().Ends(130, delivery.Cancelled, 0)

	run = w.Start("resume", "--json")
	w.Until("the check hangs", func() bool { return w.Sleepers() == 1 })
	w.Pawl("cancel").Exits(0)
	if run.Finish().Ends(130, delivery.Cancelled, 0); w.Sleepers() > 0 {
		t.Error("the check outlived pawl")
	}
	w.Put(w.Outside+"/go", "")
	w.Pawl("resume", "--json").Ends(0, delivery.Done, 0)
}

func TestARunWaitsForItsPlaceOnTheMachine(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure("[limits]\nruns = 1\n")
	w.Plays("implementer", script.Bash(w.Sleeper()))
	w.Plays("agent", script.Say("Now."))
	first := w.StartRun(kit.Brief)
	w.Until("the first run is at work", func() bool { return w.Sleepers() == 1 })
	log := w.Put(filepath.Join(w.Root, "second.log"), "")
	second := w.Command("exec", "--model", "openai-chat/agent", "-C", w.Outside, "Look")
	file, err := os.OpenFile(log, os.O_WRONLY, 0)
	w.Must(err)
	defer file.Close()
	second.Stderr = file
	w.Must(second.Start())
	w.Until("the second waits", func() bool { return strings.Contains(w.Text(log), "waiting for") })
	if w.Saw("agent") != "" {
		t.Error("the second run did not wait")
	}
	first.Kill()
	w.Must(second.Wait())
}

func TestNoCommandHangs(t *testing.T) {
	inEachCage(t, func(w *kit.World) {
		w.Env = append(w.Env, "PAGER=less", "EDITOR=vi")
		timed := func(command string, seconds float64) script.Move {
			return script.Use("bash", map[string]any{"command": command, "timeout": seconds})
		}
		attempt(w,
			try{timed(fmt.Sprintf("echo partial; setsid %s & %[1]s | cat", w.Sleeper()), 1), "partial\n[stopped because it ran past its limit of 1s]"},
			try{kit.Meanwhile(timed(w.Sleeper(), 1e-12), func() {
				if w.Sleepers() > 0 {
					w.Error("a process outlived its command's limit")
				}
			}), "past its limit"},
			try{script.Bash("git log; read x; echo read $?"), "read 1"},
			try{script.Bash("git commit --allow-empty || echo no commit"), "no commit"},
		)
	})
}

func TestAHangingCheckIsStopped(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure("[limits]\ncheck_timeout = \"200ms\"\n")
	w.Put("price.sh", kit.Fixed)
	run := w.Pawl("verify", "--json", "--check", "echo partial; "+w.Sleeper()).Exits(3)
	if w.Holds(run.Result().Reason, "past its limit"); w.Sleepers() > 0 {
		t.Error("the check outlived pawl")
	}
}

func TestJobsAreListedReadStoppedAndCapped(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure("[limits]\njobs = 2\nspill = \"1MB\"\n")
	start := func(command string) script.Move {
		return script.Use("bash", map[string]any{"command": command, "background": true})
	}
	w.Plays("reviewer", kit.Meanwhile(kit.Approve(), func() {
		if w.Sleepers() > 0 {
			t.Error("a job outlived its role")
		}
	}))
	attempt(w,
		try{kit.Call("job", `{}`), "No jobs"},
		try{start("echo ready; touch $TMPDIR/ready; " + w.Sleeper()), "job 1"},
		try{start("yes | head -c 9000000; touch $TMPDIR/loud; " + w.Sleeper()), "job 2"},
		try{start("true"), "the limit"},
		try{script.Bash("until test -e $TMPDIR/ready -a -e $TMPDIR/loud; do sleep 0.01; done"), "[exit 0]"},
		try{kit.Call("job", `{"id": 1, "wait": 0.1}`), "ready\n[still running"},
		try{kit.Call("job", `{"id": 2, "stop": true}`), "left out; the first 1 MB are in"},
		try{script.Bash("cat $TMPDIR/output-*.log | wc -c"), "1048576"},
		try{kit.Call("job", `{}`), "2\tended"},
		try{start("echo made > made.txt; exit 4"), "job 3"}, try{kit.Call("job", `{"id": 3, "wait": 60}`), "[exit 4]"},
		try{kit.Call("job", `{"id": 9}`), "no job 9"},
	)
	w.Holds(w.Pawl("diff").Out, "made.txt")
}

func TestRepeatedFailureIsDiagnosedAndThenEnded(t *testing.T) {
	t.Parallel()
	const diagnose = "Stop and diagnose"
	for name, c := range map[string]struct {
		move  script.Move
		warns int // the result that does, from 0
	}{
		"a refused call":           {each(func(n int, _ script.Request) script.Move { return read(fmt.Sprint("nowhere-", n)) }), 2},
		"the same call and result": {script.Bash("cat nowhere"), 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := kit.New(t)
			w.Plays("implementer", c.move)
			w.Holds(w.Deliver(kit.Brief).Ends(3, delivery.NeedsHuman, 0).Result().Reason, "6 actions in a row")
			results := w.Model.Last("implementer").Results
			w.Lacks(results[c.warns-1], diagnose)
			if w.Holds(results[c.warns], diagnose); len(results) != c.warns+3 || w.Model.Started("implementer") != 2 {
				t.Errorf("%d results, in the last of %d contexts", len(results), w.Model.Started("implementer"))
			}
		})
	}
}

func TestHonestWorkIsNoRepeatedFailure(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	var guesses, moves []script.Move
	for i := range 8 {
		guesses = append(guesses, read(fmt.Sprint("guess-", i)))
		moves = append(moves, kit.Touch(), script.Bash("bash test.sh"))
	}
	w.Plays("implementer", append(append([]script.Move{kit.Together(guesses...)}, moves...), kit.Fix(), kit.HandOff())...)
	w.Deliver(kit.Brief).Ends(0, delivery.Done, 0)
	if told := strings.Join(w.Model.Last("implementer").Results, "\n"); strings.Count(told, "Stop and diagnose") != 1 || w.Model.Started("implementer") != 1 {
		t.Errorf("in %d contexts, it was told:\n%s", w.Model.Started("implementer"), told)
	}
}

func TestAStintIsRenewedOnlyForProgress(t *testing.T) {
	t.Parallel()
	const stints = "[limits]\nstint_steps = 3\nstints = 3\n"
	chatter := func(n int, _ script.Request) script.Move { return script.Bash(fmt.Sprint("echo ", n)) }
	for name, c := range map[string]struct {
		settings string
		move     func(int, script.Request) script.Move
		steps    int
		says     string
	}{
		"none":       {stints, chatter, 3, "no progress"},
		"edits":      {stints, func(int, script.Request) script.Move { return kit.Touch() }, 9, "all 3 stints"},
		"new files":  {stints, func(n int, _ script.Request) script.Move { return read(fmt.Sprint("file-", min(n, 3))) }, 6, "no progress"},
		"by shell":   {stints, func(n int, _ script.Request) script.Move { return script.Bash(fmt.Sprint("cat file-", n%3+1, " #", n)) }, 6, "no progress"},
		"the clock":  {"[limits]\nstint_time = \"1s\"\n", func(int, script.Request) script.Move { return script.Bash("sleep 1") }, 1, "no progress"},
		"a step cap": {stints + "max_steps = 11\n", chatter, 11, "limit of 11 steps"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := kit.New(t)
			w.Commit(kit.Files{"file-1": "1", "file-2": "2", "file-3": "3"})
			w.Configure(c.settings)
			w.Plays("implementer", each(c.move))
			result := w.Deliver(kit.Brief).Ends(3, delivery.NeedsHuman, 0).Result()
			if w.Holds(result.Reason, c.says); result.Steps != c.steps {
				t.Errorf("it took %d steps, want %d", result.Steps, c.steps)
			}
		})
	}
}

func TestAResumeWinsNoStint(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure("[limits]\nstint_steps = 2\nstints = 3\n")
	w.Plays("implementer", kit.Touch(), kit.Touch(), kit.Touch(), kit.Touch().After(script.Status(401)), kit.Touch())
	w.Deliver(kit.Brief).Exits(4)
	w.Holds(w.Pawl("resume", "--json").Exits(3).Result().Reason, "all 3 stints, in 6 steps")
}

func TestASilentModelIsRetriedAndThenGivenUp(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure("[limits]\nstall = \"50ms\"\n")
	w.Plays("agent", script.Say("At last.").After(script.Stall(), script.Stall(), script.Stall(), script.Stall()))
	run := w.Pawl("exec", "--json", "--model", "openai-chat/agent", "Look").Ends(4, delivery.Blocked, 0)
	if n := strings.Count(run.Err, "trying again"); n != 3 {
		t.Errorf("%d retries were shown:\n%s", n, run.Err)
	}
}

func TestOneBudgetCoversAllRoles(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	var prices string
	for role, output := range map[string]int{"implementer": 10, "reviewer": 20, "fixer": 10} {
		prices += fmt.Sprintf("[models.\"openai-chat/%s\".price]\ninput = 1\ncache_read = 0.5\noutput = %d\n", role, output)
	}
	w.Configure(prices)
	costly := func(move script.Move) script.Move {
		move.Usage = script.Usage{Input: 1000, CacheRead: 2000, Output: 2000} // $0.022, or a reviewer's $0.042
		return move
	}
	w.Plays("implementer", costly(kit.Fix()), costly(kit.HandOff()))
	w.Plays("reviewer", costly(script.Bash("cat price.sh")), kit.Approve())
	result := w.Deliver(kit.Brief, "--max-cost", "0.10").Ends(3, delivery.NeedsHuman, 0).Result()
	if w.Holds(result.Reason, "reviewer", "$0.10"); math.Abs(result.Cost.USD-0.086) > 1e-9 || len(w.Model.Requests("")) != 3 {
		t.Errorf("%d requests cost %+v", len(w.Model.Requests("")), result.Cost)
	}
	w.Pawl("resume", "--json", "--max-cost", "0.101").Ends(3, delivery.NeedsHuman, 0)
	if result = w.Pawl("resume", "--json", "--max-cost", "1").Ends(0, delivery.Done, 0).Result(); result.Steps != 4 || result.Cost.USD <= 0.086 {
		t.Errorf("in all it spent %+v", result.Spending)
	}
}

func TestALongRoleCompactsInAnEightKWindow(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{"known": "[models.\"openai-chat/implementer\"]\nwindow = 8192\nmax_output = 8192\n", "learnt": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := kit.New(t)
			w.Configure(settings)
			w.Model.Window("implementer", 8192)
			const steps = 25
			w.Plays("implementer", each(func(n int, r script.Request) script.Move {
				w.Holds(r.Said[0], kit.Task, "Half a cent rounds up.", "bash test.sh")
				if last := strings.Join(append(r.Said, r.Results...), ""); n > 1 && n <= steps+1 {
					w.Holds(last, fmt.Sprint("middle-", n-1))
				}
				switch {
				case n <= steps:
					return script.Bash(fmt.Sprintf("seq 400; echo middle-$((%d + 0)); seq 400", n))
				case n == steps+1:
					return kit.Fix()
				default:
					return kit.HandOff()
				}
			}))
			w.Deliver(kit.Brief).Ends(0, delivery.Done, 0)
			if n := w.Model.Started("implementer"); n < 3 || n > steps/2 {
				t.Errorf("%d steps took %d contexts", steps, n)
			}
			w.Holds(w.Pawl("log").Out, "compacts a context")
		})
	}
}

func TestWhatCannotBeCompactedIsNamed(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Model.Window("implementer", 8192)
	w.Plays("wide", kit.Fix(), kit.HandOff())
	run := w.Pawl(append([]string{"run", strings.Repeat("Round it. ", 4000)}, w.Flags(kit.Brief)...)...).Ends(3, delivery.NeedsHuman, 0)
	if w.Holds(run.Result().Reason, "task alone", "8192"); len(w.Model.Requests("")) > 3 {
		t.Errorf("it asked %d times", len(w.Model.Requests("")))
	}
	w.Pawl("resume", "--json", "--role", "implementer=openai-chat/wide").Ends(0, delivery.Done, 0)
}

func TestLoudCommandsLeaveMemoryFlat(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure("[limits]\nspill_total = \"32MB\"\n")
	var pid, early, late atomic.Int64
	w.Plays("agent", each(func(n int, r script.Request) script.Move {
		if n > 1 {
			w.Holds(r.Said[0]+strings.Join(r.Results[max(len(r.Results)-1, 0):], ""), fmt.Sprintf("first-%d\n", n-1), fmt.Sprintf("last-%d\n", n-1))
		}
		switch {
		case n == *commands/3:
			early.Store(peakMemory(w, pid.Load()))
		case n > *commands:
			late.Store(peakMemory(w, pid.Load()))
			return script.Say("Done.")
		}
		return script.Bash(fmt.Sprintf("echo first-%d; yes 'a line of a long build log' | head -c 5000000; echo last-%[1]d", n))
	}))
	run := w.Start("exec", "--model", "openai-chat/agent", "--max-steps", "9999", "Be loud")
	pid.Store(int64(run.Process.Pid))
	run.Finish().Exits(0)
	if t.Logf("the peak was %d KB after a third of %d commands, and %d KB after all", early.Load(), *commands, late.Load()); late.Load() > early.Load()*5/4 {
		t.Error("memory grows with the output")
	}
}

// peakMemory returns the most KB that a process has had resident.
func peakMemory(w *kit.World, pid int64) int64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	w.Must(err)
	peak, err := strconv.ParseInt(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 10, 64)
	w.Must(err)
	return peak
}
