package engine

import (
	"context"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/rundir"
)

// A Cancellation asks the process that drives a run to stop.
type Cancellation struct{}

// Topic implements event.Fact.
func (Cancellation) Topic() event.Topic { return "signal/cancel" }

// Cancel asks for a run to stop, and does not wait for that.
func (e *Engine) Cancel(record *rundir.Record) error {
	if !e.Journal.Claimed(record.ID) {
		return event.Usagef("%s is not running: it is %s", record.ID, record.Condition())
	}
	return e.Journal.Thread(record.ID, event.Human).Record(Cancellation{})
}

// listen returns a context that ends when a human cancels the run.
func (r *Run) listen(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	q := journal.Query{Run: r.ID, Sender: event.Human, Topics: []event.Filter{event.Filter(Cancellation{}.Topic())}, After: r.Last()}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for _, err := range r.Journal().Follow(ctx, q) {
			if err == nil { // A journal that cannot be read stops the run at its next step.
				cancel()
			}
			return
		}
	}()
	return ctx, func() { cancel(); <-done }
}
