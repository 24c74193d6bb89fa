package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

// benchRig returns a rig on the repository in $PAWL_BENCH_TREE, which it leaves
// as it was, or else on a small one with uncommitted work.
func benchRig(b *testing.B) *rig {
	dir := os.Getenv("PAWL_BENCH_TREE")
	if dir == "" {
		return newRig(b, `for i in $(seq 200); do echo $i >$i.txt; done;`+committed+`echo mine >>b.txt; echo notes >notes.txt`)
	}
	r := newRig(b, "")
	r.Workspace = must(filepath.EvalSymlinks(dir))
	return r
}

// BenchmarkCapture takes the baseline of a tree that was seen before.
func BenchmarkCapture(b *testing.B) {
	r := benchRig(b)
	r.begin()
	capture := func() *Workspace {
		w := must(Capture(b.Context(), r.gate, r.thread, "", ToEnter))
		r.check(r.thread.Record())
		w.Close()
		return w
	}
	capture()
	b.ReportAllocs()
	var w *Workspace
	for b.Loop() {
		w = capture()
	}
	each := b.Elapsed() / time.Duration(b.N)
	began := time.Now()
	r.user("GIT_OPTIONAL_LOCKS=0 git status --short")
	b.ReportMetric(float64(each)/float64(time.Since(began)), "x-git-status")
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/1e6, "live-MB")
	runtime.KeepAlive(w)
}

// BenchmarkStep changes a committed file, each time another, and reports what
// the desk adds to the command.
func BenchmarkStep(b *testing.B) {
	r := benchRig(b).capture().enter()
	var files []string
	for _, it := range r.w.manifest {
		if it.Standing == Committed && it.Mode.IsRegular() {
			files = append(files, string(it.Path))
		}
	}
	var commands time.Duration
	for i := 0; b.Loop(); i++ {
		must(r.desk.Do(b.Context(), func() error {
			began := time.Now()
			r.in(r.desk.Cage, fmt.Sprintf("echo >>%q", files[i%len(files)]))
			commands += time.Since(began)
			return nil
		}))
	}
	b.ReportMetric(float64((b.Elapsed()-commands).Microseconds())/float64(b.N), "added-µs/op")
	b.ReportMetric(float64(b.Elapsed())/float64(commands), "x-command")
	r.leave().undo()
}
