package journal_test

import (
	"fmt"
	"sync"
	"testing"

	"pawl/internal/event"
	"pawl/internal/journal"
)

// BenchmarkRecord has each sender wait until its event is on disk.
func BenchmarkRecord(b *testing.B) {
	for _, topic := range []event.Topic{"fact/step", "in/mail"} {
		for _, senders := range []int{1, 100} {
			b.Run(fmt.Sprint(topic.Plane(), " from ", senders), func(b *testing.B) {
				j := open(b, b.TempDir())
				var group sync.WaitGroup
				b.ResetTimer()
				for i := range senders {
					group.Go(func() {
						thread := j.Thread("r", "a")
						for n := i; n < b.N; n += senders {
							must(0, thread.Record(note{topic, "a short payload"}))
						}
					})
				}
				group.Wait()
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "events/s")
			})
		}
	}
}

func BenchmarkOpen(b *testing.B) {
	dir := b.TempDir()
	check(b, must(journal.Open(dir)).Close())
	for b.Loop() {
		check(b, must(journal.Open(dir)).Close())
	}
}
