//go:build unix

package dispatch_test

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"pawl/internal/event"
	"pawl/internal/journal/journaltest"
)

func (o *office) fill(topic event.Topic, n int) {
	journaltest.Fill(o.Journal.Thread("", "x"), n, func(i int) event.Message { return event.NewMessage(topic, "", i) })
}

// latency times mail from before its commit to its handler's start. It is sent
// through a connection of its own, as another process would send it.
func (o *office) latency(b *testing.B, dir string, topic event.Topic) {
	began := make(chan time.Time)
	o.open("timed", event.Filter(topic), 1, func(context.Context, event.Event) ([]event.Message, error) {
		began <- time.Now()
		return nil, nil
	})
	defer o.serve()()
	sender := newOffice(b, dir)
	sender.send(topic)
	<-began // The mailbox has passed all that was stored.
	var took []time.Duration
	for b.Loop() {
		sent := time.Now()
		sender.send(topic)
		took = append(took, (<-began).Sub(sent))
	}
	slices.Sort(took)
	b.ReportMetric(took[len(took)/2].Seconds()*1e3, "median-ms")
	b.ReportMetric(took[len(took)*99/100].Seconds()*1e3, "p99-ms")
}

func BenchmarkMailToHandler(b *testing.B) {
	for _, stored := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(stored, " stored"), func(b *testing.B) {
			dir := b.TempDir()
			o := newOffice(b, dir)
			o.fill("in/other", stored)
			o.latency(b, dir, "in/timed")
		})
	}
}

func BenchmarkSignalBehindABacklog(b *testing.B) {
	dir := b.TempDir()
	o := newOffice(b, dir)
	o.fill("in/backlog", 100_000)
	o.open("backlog", "in/backlog", 8, func(context.Context, event.Event) ([]event.Message, error) { return nil, nil })
	o.latency(b, dir, "signal/timed")
	b.ReportMetric(float64(100_000-o.count("fact/mail/handled")+b.N+1), "still-queued")
}

func BenchmarkIdle(b *testing.B) {
	used := func() time.Duration {
		var usage syscall.Rusage
		journaltest.Check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	o, began := newOffice(b, b.TempDir()), make(chan event.Topic)
	for i := range 10 {
		o.open(event.Sender(fmt.Sprint(i)), event.Filter(fmt.Sprint("in/", i)), 2, holding(began))
	}
	o.serve()
	o.send("in/0")
	<-began
	before := used()
	for b.Loop() {
		time.Sleep(5 * time.Second)
	}
	b.ReportMetric(100*(used()-before).Seconds()/b.Elapsed().Seconds(), "%CPU")
}
