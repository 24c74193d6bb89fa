package engine

import (
	"context"
	"errors"

	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/rundir"
	"pawl/internal/tree"
)

const cancelled = "The run was cancelled. pawl resume carries on, and pawl undo takes its changes back."

// A Cancellation asks the process that drives a run to stop.
type Cancellation struct{}

// Topic implements event.Fact.
func (Cancellation) Topic() event.Topic { return "signal/cancel" }

// Cancel asks for a run to stop, and does not wait for that. One that no process
// is driving is ended at once, so that no answer or deadline takes it up again.
func (e *Engine) Cancel(record *rundir.Record) (err error) {
	remote, err := e.Journal.Remote(record.ID)
	switch {
	case err != nil:
		return err
	case e.Journal.Claimed(record.ID):
		return e.Journal.Thread(record.ID, event.Human).Record(Cancellation{})
	case !record.Waits() || remote.Address != "":
		return event.Usagef("%s is not running: it is %s", record.ID, record.Condition())
	}
	r, err := e.takeOver(record, config.Settings{})
	if err != nil {
		return err
	}
	return errors.Join(r.shelve(), r.Close())
}

// shelve cancels a run that waits, without opening its workspace.
func (r *Run) shelve() error {
	if !r.Waits() {
		return nil
	}
	e := r.Ending(delivery.Cancelled, cancelled)
	e.Changed = []tree.Path{}
	if r.Ended != nil {
		e.Source, e.Changed, e.Spending = r.Ended.Source, r.Ended.Changed, r.Ended.Spending
	}
	if err := r.conclude(e); err != nil {
		return err
	}
	return errors.Join(r.engine.asks.Withdraw(r.ID), r.Publish())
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
