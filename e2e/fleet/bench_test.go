//go:build linux

package fleet

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func median(spans []time.Duration) float64 {
	slices.Sort(spans)
	return float64(spans[len(spans)/2]) / float64(time.Millisecond)
}

// BenchmarkQueueToStart goes by the server's clock: from the order, to a worker's
// first entry, and to the run's first fact, which follows the unpacking.
func BenchmarkQueueToStart(b *testing.B) {
	for name, rig := range map[string]func(testing.TB) *rig{"server": newRig, "cluster": newCluster} {
		b.Run(name, func(b *testing.B) {
			r := rig(b)
			r.worker("w")
			var usage [2]syscall.Rusage
			r.Must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage[0]))
			for b.Loop() {
				r.submit().Finish().Exits(0)
			}
			r.Must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage[1]))
			lines, messages := map[string][]time.Time{}, r.stored("PAWL_RUNS")
			for _, m := range messages {
				run := m.Subject[strings.LastIndexByte(m.Subject, '.'):]
				lines[run] = append(lines[run], m.Time)
			}
			var taken, started []time.Duration
			for _, at := range lines {
				taken, started = append(taken, at[1].Sub(at[0])), append(started, at[2].Sub(at[0]))
			}
			cpu := func(u syscall.Rusage) float64 { return float64(u.Utime.Nano()+u.Stime.Nano()) / 1e6 }
			b.ReportMetric(median(taken), "ms-to-taken")
			b.ReportMetric(median(started), "ms-to-start")
			b.ReportMetric(float64(len(messages))/float64(b.N), "entries/op")
			b.ReportMetric(float64(r.stream("PAWL_RUNS").CachedInfo().State.Bytes)/float64(b.N), "log-B/op")
			b.ReportMetric((cpu(usage[1])-cpu(usage[0]))/float64(b.N), "server-cpu-ms/op") // with the scripted model's
		})
	}
}

// BenchmarkTakeover is from a worker's death to the model's next request.
func BenchmarkTakeover(b *testing.B) {
	r := newCluster(b)
	holder := r.worker("w0")
	var spans []time.Duration
	for b.Loop() {
		first, turn := r.stopAt(kit.HandOff())
		r.Plays("implementer", kit.Fix(), turn)
		run := r.submit()
		r.reach(first)
		second, turn := r.stopAt(kit.HandOff())
		r.Plays("implementer", kit.Fix(), turn)
		heir := r.worker(fmt.Sprint("w", len(spans)+1))
		died := time.Now()
		holder.end(syscall.SIGKILL)
		r.reach(second)
		spans, holder = append(spans, time.Since(died)), heir
		second.open()
		run.Finish().Exits(0)
	}
	b.ReportMetric(median(spans), "ms-median")
	b.ReportMetric(float64(slices.Max(spans).Milliseconds()), "ms-worst")
}

// BenchmarkScaling compares eight workers with one, where a model's step takes a
// second. They share this machine's cores, which the shortest delivery feels most.
func BenchmarkScaling(b *testing.B) {
	for _, steps := range []int{3, 10} {
		b.Run(fmt.Sprint(steps, "-steps"), func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(throughput(b, 8, steps)/throughput(b, 1, steps), "times-one-worker")
			}
		})
	}
}

// throughput returns deliveries a second, over about twenty steps of each worker.
func throughput(b *testing.B, workers, steps int) float64 {
	var moves []script.Move
	for i := range steps - 3 {
		moves = append(moves, script.Bash(fmt.Sprint("cat price.sh; echo ", i)))
	}
	moves = append(moves, kit.Fix(), kit.HandOff(), kit.Approve())
	for i := range moves {
		moves[i].Before = func() { time.Sleep(time.Second) }
	}
	r, tasks := newRig(b), workers*(20/steps)
	r.Plays("implementer", moves[:steps-1]...)
	r.Plays("reviewer", moves[steps-1])
	for i := range workers {
		r.worker(fmt.Sprint("w", i), "--cap", "1")
	}
	began, file := time.Now(), r.tasks(slices.Repeat([]string{kit.Task}, tasks)...)
	r.Pawl(append([]string{"batch", file, "--fleet", r.url}, r.Flags(kit.Brief)...)...).Exits(0)
	return float64(tasks) / time.Since(began).Seconds()
}
