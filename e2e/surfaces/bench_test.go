//go:build unix

package surfaces

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/agent"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/journal/journaltest"
	"pawl/internal/model"
	"pawl/internal/report"
	"pawl/internal/rundir"
	kit "pawl/internal/testkit"
)

// steps returns the four events of each of n steps.
func steps(n int) func(i int) event.Message {
	return func(i int) event.Message {
		id, command := fmt.Sprint("call-", i/4), fmt.Sprintf("grep -rn step%d-of-%d .", i/4+1, n)
		fact := [...]event.Fact{
			agent.Heard{Calls: []model.Call{{ID: id, Name: "bash", Args: fmt.Sprintf(`{"command": %q}`, command)}}, Usage: model.Usage{Input: 9000, Output: 40}},
			gate.Intent{Target: command}, gate.Outcome{},
			agent.Answered{Result: model.Result{Call: id, Text: strings.Repeat("price.sh:12: a line of what the command printed\n", 16)}},
		}[i%4]
		return event.NewMessage(fact.Topic(), "", fact)
	}
}

// grow adds runs to a journal, each a copy of its one real run with more steps. It
// ends with 1,000,000 events, a tenth of them mail, and a newest run of 5,000 steps.
func grow(w *kit.World) {
	j, err := journal.Open(w.State())
	w.Must(err)
	defer j.Close()
	original := journaltest.On(j, "#")
	request := journaltest.Must(event.Decode[rundir.Request](original[0]))
	add := func(name string, n int) {
		claim := journaltest.Must(j.Begin(journal.Run{ID: event.RunID(name), Workspace: w.Repo}, request))
		defer claim.Release()
		for _, e := range original[1:] {
			thread := claim.Thread(e.Sender)
			if journaltest.Must(thread.Send(event.Message{Topic: e.Topic, Payload: e.Payload})); e.Topic == (agent.Opened{}).Topic() && e.Sender == "implementer/1" {
				journaltest.Fill(thread, 4*n, steps(n))
			}
		}
	}
	journaltest.Fill(j.Thread("", event.Human), 100_000, func(i int) event.Message { return event.NewMessage("in/package/busy", "", i) })
	for i := 0; journaltest.Must(j.Last()) < 980_000; i++ {
		add(fmt.Sprint("earlier-", i), 500)
	}
	add("long", 5000)
}

func median(b *testing.B, n int, measure func() time.Duration) float64 {
	b.Helper()
	var times []time.Duration
	for range n {
		times = append(times, measure())
	}
	slices.Sort(times)
	return times[n/2].Seconds() * 1000
}

// BenchmarkCockpit times the built command on a terminal: from its start to the
// frames that show the run's verdict, its evidence and its transcript, and from a
// key to the frame that answers it. The ratios are to a journal of one small run.
func BenchmarkCockpit(b *testing.B) {
	w := world(b)
	w.Binary = filepath.Join(b.TempDir(), "pawl") // The test's own binary starts more slowly.
	w.Must(exec.Command("go", "build", "-o", w.Binary, "pawl/cmd/pawl").Run())
	w.Deliver(kit.Brief).Exits(0)
	measure := func() (frame, evidence, transcript, key float64) {
		opening := func(keys string, parts ...string) func() time.Duration {
			return func() time.Duration {
				began := time.Now()
				c := open(w)
				defer c.kill()
				c.shows("✓ Done").press(keys).shows(parts...)
				return time.Since(began)
			}
		}
		frame, evidence, transcript = median(b, 15, opening("")), median(b, 15, opening("", "✓ pass")), median(b, 5, opening(right, "pawl checks"))
		const last = "▌· submit Looks right"
		c := open(w).shows("✓ Done").press(enter, right).shows(last)
		defer c.kill()
		return frame, evidence, transcript, median(b, 51, func() time.Duration {
			began := time.Now()
			c.press("g").drops(last).press("G").shows(last)
			return time.Since(began) / 2
		})
	}
	smallFrame, _, _, smallKey := measure()
	grow(w)
	for b.Loop() {
		frame, evidence, transcript, key := measure()
		b.ReportMetric(frame, "ms/first-frame")
		b.ReportMetric(frame/smallFrame, "x-small/first-frame")
		b.ReportMetric(evidence, "ms/evidence")
		b.ReportMetric(transcript, "ms/whole-transcript")
		b.ReportMetric(key, "ms/key")
		b.ReportMetric(key/smallKey, "x-small/key")
	}
}

// BenchmarkReport times reports, from the run's name to the page.
func BenchmarkReport(b *testing.B) {
	measure := func(b *testing.B, w *kit.World, lines int) {
		e := journaltest.Must(engine.Open(w.Env))
		defer e.Close()
		page := w.Pawl("report", "-o", "-").Out
		if shown := strings.Count(page, `<tr class="added"`) + strings.Count(page, `<tr class="removed"`); shown < lines {
			b.Fatalf("the report shows %d of %d changed lines", shown, lines)
		}
		for b.Loop() {
			journaltest.Must(report.HTML(journaltest.Must(e.Latest(w.Repo, nil)), journaltest.Must(e.Secrets())))
		}
	}
	b.Run("small-delivery", func(b *testing.B) {
		w := world(b)
		w.Deliver(kit.Brief).Exits(0)
		measure(b, w, 2)
	})
	for _, lines := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(lines, "-lines"), func(b *testing.B) {
			w := world(b)
			var table strings.Builder
			for i := range lines {
				fmt.Fprintf(&table, "rate[%d] = round(amount * %d / 1000) # <b>%s</b>\n", i, i, []string{"old", "kept"}[i%2])
			}
			w.Commit(kit.Files{"rates.txt": table.String()})
			w.Put("rates.txt", strings.ReplaceAll(table.String(), "old", "new"))
			w.Pawl("verify", "--check", "test -s rates.txt")
			measure(b, w, lines)
		})
	}
}
