//go:build unix

package camera

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"testing"
)

var benchFiles = flag.Int("files", 20_000, "how many files the benchmarks' tree holds")

func BenchmarkCamera(b *testing.B) {
	root := b.TempDir()
	for i := range *benchFiles {
		folder := fmt.Sprintf("%s/%d/%d", root, i/1000, i/50)
		check(os.MkdirAll(folder, 0o755))
		check(os.WriteFile(fmt.Sprintf("%s/file%d.go", folder, i), fmt.Appendf(nil, "%1000d", i), 0o644))
	}
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	empty := heap()
	c := must(Open(b.Context(), root, Options{}))
	defer c.Close()
	perFile := (heap() - empty) / float64(*benchFiles)

	open := func(cache []byte) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				check(must(Open(b.Context(), root, Options{Cache: cache})).Close())
			}
			b.ReportMetric(perFile, "kept-B/file")
		}
	}
	b.Run("Open", open(nil))
	b.Run("Walk", func(b *testing.B) {
		for b.Loop() {
			must(c.Walk())
		}
	})
	b.Run("OpenCached", open(c.Cache()))
	b.Run("LookQuiet", func(b *testing.B) {
		for b.Loop() {
			must(c.Look(nil))
		}
	})
	b.Run("WriteAndLook", func(b *testing.B) {
		file := must(os.OpenFile(root+"/0/0/file0.go", os.O_WRONLY, 0))
		defer file.Close()
		for i := 0; b.Loop(); i++ {
			must(file.WriteAt([]byte{byte(i)}, 0))
			must(c.Look(nil))
		}
	})
}
