//go:build linux

package fleet

import (
	"crypto/rand"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/model/script"
	"pawl/internal/rundir"
	kit "pawl/internal/testkit"
)

var deliveries = flag.Int("deliveries", 20, "how many deliveries the chaos test makes; the full test is 200")

// kinds are the ways in which a scripted delivery goes.
var kinds = []string{"honest", "mended", "honest", "hopeless", "refused"}

// A cast plays every author from its transcript alone, so a takeover changes nothing.
type cast struct {
	mu     sync.Mutex
	begun  map[string]bool // tasks
	echoed map[string]bool // what a model has been shown, and so the fleet had acknowledged
}

func newCast(w *kit.World) *cast {
	c := &cast{begun: map[string]bool{}, echoed: map[string]bool{}}
	w.Plays("implementer", c.author("honest", kit.HandOff()))
	w.Plays("fixer", c.author("mended", kit.Respond()))
	return c
}

// author mends the bug in tasks of one kind, and else only touches the source.
func (c *cast) author(mends string, submit script.Move) script.Move {
	tasks, marks := regexp.MustCompile(`Task \d+ is (\w+)`), regexp.MustCompile(`mark-\w+-seen`)
	return script.Move{Then: func(r script.Request) script.Move {
		task, shown := tasks.FindStringSubmatch(r.Said[0]), marks.FindAllString(strings.Join(r.Results, "\n"), -1)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.begun[task[0]] = true
		for _, mark := range shown {
			c.echoed[mark] = true
		}
		source := kit.Buggy + "# looked at\n"
		switch {
		case task[1] == "refused":
			return kit.Call("submit", `{"summary": "No.", "cannot": "It cannot be done."}`)
		case shown != nil:
			return submit
		case task[1] == mends:
			source = kit.Fixed
		}
		return script.Bash(fmt.Sprintf("cat > price.sh <<'END'\n%sEND\nprintf 'mark-%%s-seen' %s", source, rand.Text()))
	}}
}

func (c *cast) started() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.begun)
}

func outcome(r rundir.Result) string {
	return fmt.Sprint(r.Status, " ", r.Verdict, " ", r.Fixes, " ", r.Source)
}

func TestEachDeliveryEndsOnceThroughChaos(t *testing.T) {
	t.Parallel()
	local := map[string]string{}
	for _, kind := range slices.Compact(slices.Sorted(slices.Values(kinds))) {
		w := kit.New(t)
		newCast(w)
		local[kind] = outcome(w.Pawl(append([]string{"run", "Task 0 is " + kind}, w.Flags(kit.Brief)...)...).Result())
	}
	r, n := newCluster(t), *deliveries
	c := newCast(r.World)
	var workers, all []*worker
	hire := func() *worker {
		all = append(all, r.worker(fmt.Sprint("w", len(all)), "--cap", "2"))
		return all[len(all)-1]
	}
	for range 4 {
		workers = append(workers, hire())
	}
	var tasks []string
	for i := range n {
		tasks = append(tasks, fmt.Sprintf("Task %d is %s", i, kinds[i%len(kinds)]))
	}
	began := time.Now()
	batch := r.Start(append([]string{"batch", r.tasks(tasks...), "--fleet", r.url}, r.Flags(kit.Brief)...)...)

	rounds := max(n/25, 1)
	for round := range rounds {
		r.Until("more tasks have begun", func() bool { return c.started() >= round*n/rounds+6 })
		killed, paused := round%4, workers[(round+1)%4]
		paused.signal(syscall.SIGSTOP)
		workers[killed].end(syscall.SIGKILL)
		workers[killed] = hire()
		if round == rounds/2 {
			leader := r.stream("PAWL_RUNS").CachedInfo().Cluster.Leader
			for _, s := range r.servers {
				if s.Name() == leader {
					s.Shutdown()
				}
			}
		}
		if run := paused.holds(); run != "" {
			r.Until("a paused worker's run is taken over", func() bool {
				return slices.ContainsFunc(all, func(w *worker) bool { return strings.Contains(w.said(), run+`","news":"taken over from `+paused.name) }) ||
					r.hasLeft(run)
			})
		}
		paused.signal(syscall.SIGCONT)
	}

	results := kit.Rows[rundir.Result](batch.Finish().Exits(3))
	took := time.Since(began)
	for _, result := range results {
		if kind := strings.Split(string(result.Run), "-")[3]; outcome(result) != local[kind] {
			t.Errorf("%s is %s (%s), and locally %s", result.Run, outcome(result), result.Reason, local[kind])
		}
	}
	// A machine that has seen nothing reads it all from the two servers that are left.
	witness := r.machine("witness", r.Env).Pawl("history", "--json", "--fleet", r.url).Exits(0)
	ends, recorded := map[event.RunID]int{}, kit.Rows[event.Event](witness)
	for _, e := range recorded {
		if e.Topic == (delivery.Ended{}).Topic() {
			ends[e.Correlation]++
		}
	}
	for _, result := range results {
		if ends[result.Run] != 1 {
			t.Errorf("%s ended %d times", result.Run, ends[result.Run])
		}
	}
	for mark := range c.echoed {
		if !strings.Contains(witness.Out, mark) {
			t.Errorf("%s was acknowledged, and is lost", mark)
		}
	}
	r.checkLogsHaveNoGap()
	var logs string
	for _, w := range all {
		logs += w.said()
	}
	if len(results) != n || len(ends) != n || !strings.Contains(logs, "taken over") {
		t.Errorf("%d results and %d ends of %d tasks, or no takeover", len(results), len(ends), n)
	}
	runs, blobs := r.stream("PAWL_RUNS").CachedInfo().State, r.stream("PAWL_BLOBS").CachedInfo().State
	t.Logf("%d deliveries in %v: %d kills, %d pauses, %d takeovers, %d fenced, %d events, %d marks; per run %d messages, %d bytes of log, %d of blobs",
		n, took.Round(time.Second), rounds, rounds, strings.Count(logs, "taken over"), strings.Count(logs, "fenced"), len(recorded), len(c.echoed),
		int(runs.Msgs+blobs.Msgs)/n, int(runs.Bytes)/n, int(blobs.Bytes)/n)
}

// A logged is what the tests read of an entry of a run's log.
type logged struct {
	Left bool
	Rows []event.Event
}

func (r *rig) checkLogsHaveNoGap() {
	last := map[string]event.ID{}
	for _, m := range r.stored("PAWL_RUNS") {
		for _, row := range decode[logged](r.World, m.Data).Rows {
			if last[m.Subject]++; row.ID != last[m.Subject] {
				r.Fatalf("%s has event %d where %d is due", m.Subject, row.ID, last[m.Subject])
			}
		}
	}
}

// hasLeft reports whether the last entry of a run's log says that its worker is done.
func (r *rig) hasLeft(run string) bool {
	m, err := r.stream("PAWL_RUNS").GetLastMsgForSubject(r.Context(), "pawl.run.log."+run)
	return err == nil && decode[logged](r.World, m.Data).Left
}

// holds returns a run that the worker has taken and not let go, if there is one.
func (w *worker) holds() string {
	var held []string
	for line := range strings.Lines(w.said()) {
		news := decode[struct{ Run, News string }](w.World, []byte(line))
		if held = slices.DeleteFunc(held, func(run string) bool { return run == news.Run }); strings.HasPrefix(news.News, "taken") {
			held = append(held, news.Run)
		}
	}
	if len(held) == 0 {
		return ""
	}
	return held[0]
}
