package engine

import (
	"context"
	"fmt"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/ladder"
	"pawl/internal/text"
)

// Answer records a human's answer.
func (e *Engine) Answer(id event.ID, words string) (ladder.Ask, error) {
	ask, err := e.asks.Get(id)
	if err != nil {
		return ask, err
	}
	var workspaces []string
	if record, err := e.Find(string(ask.Run)); err == nil {
		workspaces = []string{record.Workspace}
	}
	secrets, err := e.Secrets(workspaces...)
	if err != nil {
		return ask, err
	}
	return e.asks.Answer(id, secrets.String(words))
}

// ask returns a question once it has ended. Where nobody can be asked in place
// it blocks the run, which holds no process while it waits.
func (r *Run) ask(ctx context.Context, thread *journal.Thread, q ladder.Question) (ladder.Ask, error) {
	q.Mail = r.Origin.Mail.ID
	ask, err := r.engine.asks.Ask(thread, q)
	if err != nil || ask.Answer != nil {
		return ask, err
	}
	if r.Ask == nil {
		return ask, &event.BlockedError{
			Missing: fmt.Sprintf("the run asks %q", text.Line(q.Text, 300)), Remedy: fmt.Sprintf("reply with pawl answer %d TEXT, then resume", ask.ID),
		}
	}
	prompting, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.Ask(prompting, ask)
	}()
	defer func() { cancel(); <-done }()
	return r.engine.asks.Await(ctx, ask.ID)
}
