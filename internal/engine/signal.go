package engine

import (
	"context"
	"errors"
	"strings"

	"pawl/internal/bus"
	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/ladder"
	"pawl/internal/policy"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/tree"
)

const cancelled = "The run was cancelled. pawl resume carries on, and pawl undo takes its changes back."

// A Cancellation asks the process that drives a run to stop.
type Cancellation struct{}

// Topic implements event.Fact.
func (Cancellation) Topic() event.Topic { return "signal/cancel" }

// A Steering is the user's word to the roles of a run.
type Steering struct {
	Text string `json:"text"`
}

// Topic implements event.Fact.
func (Steering) Topic() event.Topic { return "signal/steer" }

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
	claim, err := e.claim(record)
	if err != nil {
		return err
	}
	r := e.newRun(claim, record, config.Settings{})
	return errors.Join(r.shelve(), r.Close())
}

// shelve cancels a run that waits, without opening its workspace.
func (r *Run) shelve() error {
	if !r.Waits() {
		return nil
	}
	e := r.Ending(delivery.Cancelled, cancelled)
	if e.Changed = []tree.Path{}; r.Ended != nil {
		e.Source, e.Changed, e.Spending = r.Ended.Source, r.Ended.Changed, r.Ended.Spending
	}
	if err := r.conclude(e); err != nil {
		return err
	}
	return errors.Join(r.engine.asks.Withdraw(r.ID), r.Publish())
}

// Steer tells a run's role something at its next step, and every later role at
// its first. It changes nothing in the brief.
func (e *Engine) Steer(record *rundir.Record, words string) error {
	if record.Final(record.Terms) {
		return event.Usagef("%s is over", record.ID)
	}
	if words = strings.TrimSpace(words); words == "" || len(words) > ladder.MaxText {
		return event.Usagef("say something, in up to %s", text.Bytes(ladder.MaxText))
	}
	secrets, err := e.Secrets(record.Workspace)
	if err != nil {
		return err
	}
	return e.Journal.Thread(record.ID, event.Human).Record(Steering{secrets.String(words)})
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

// signals returns what the role has yet to hear. Each signal is passed on, a few
// at a step so that no flood can fill a context.
func (s *stage) signals(after event.ID) (string, event.ID) {
	signals, _ := bus.Signals(s.thread, s.grants, after) // A journal that cannot be read stops the run at its next step.
	var m message
	for _, e := range signals {
		if m.Len() > s.kit.Room() {
			break
		}
		switch after = e.ID; {
		case e.Topic == Cancellation{}.Topic(), s.role == policy.Reviewer && policy.RoleOf(e.Sender) != "":
		case e.Topic == Steering{}.Topic() && e.Sender == event.Human:
			steering, _ := event.Decode[Steering](e) // Then it says nothing.
			m.linef("The user says: %s", steering.Text)
		default:
			m.data("A signal, "+string(e.Topic)+" from "+string(e.Sender)+":", text.Clip(string(e.Payload), 2000))
		}
	}
	return m.String(), after
}
