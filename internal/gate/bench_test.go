//go:build linux

package gate

import (
	"slices"
	"testing"
	"time"
)

// compare takes turns at bare and caged, and reports their medians.
func compare(b *testing.B, bare, caged func()) {
	var times [2][]time.Duration
	for b.Loop() {
		for i, f := range []func(){bare, caged} {
			began := time.Now()
			f()
			times[i] = append(times[i], time.Since(began))
		}
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times[0]), "bare-ms")
	b.ReportMetric(median(times[1]), "caged-ms")
	b.ReportMetric(median(times[1])/median(times[0]), "caged/bare")
}

// lived returns a world whose home has the usual caches and credentials.
func lived(b *testing.B, backend string, view bool) (*world, Fence) {
	w := newWorld(b, backend, "/var/tmp")
	for _, name := range []string{".cache/a", "go/pkg/a", ".npm/a", ".ssh/id", ".aws/credentials", ".bash_history"} {
		w.put("home/"+name, "")
	}
	w.put("work/.git/config", "")
	w.put("work/.env", "")
	return w, Fence{View: view, ReadOnly: []string{w.at("work/.git")}, Secret: []string{w.at("work/.env")}}
}

// BenchmarkOpenAndClose compares a cage's whole life with one bare shell.
func BenchmarkOpenAndClose(b *testing.B) {
	for _, backend := range backends {
		for name, view := range map[string]bool{"in-place": false, "view": true} {
			b.Run(backend+"/"+name, func(b *testing.B) {
				w, fence := lived(b, backend, view)
				compare(b, func() { w.bare("true") }, func() {
					c, err := w.theGate().Cage(b.Context(), w.thread, fence)
					must(b, err)
					must(b, c.Close())
				})
			})
		}
	}
}

// BenchmarkCommand times a command with and without the synced record of its intent.
func BenchmarkCommand(b *testing.B) {
	for _, backend := range backends {
		cmd := Command{Argv: Bash("true"), Timeout: time.Minute}
		for name, run := range map[string]func(desk){
			"recorded": func(d desk) {
				_, err := d.Run(d.Context(), cmd)
				must(d.TB, err)
			},
			"cage-alone": func(d desk) {
				process, streams, err := d.spawn(cmd)
				must(d.TB, err)
				<-process.Done()
				streams[0].await()
			},
		} {
			b.Run(backend+"/"+name, func(b *testing.B) {
				w, fence := lived(b, backend, false)
				d := w.open(fence)
				compare(b, func() { w.bare("true") }, func() { run(d) })
			})
		}
	}
}
