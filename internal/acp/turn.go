package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/report"
	"pawl/internal/rundir"
	"pawl/internal/secret"
	"pawl/internal/text"
)

// A turn is what comes of one prompt.
type turn struct {
	*server
	session *session
	secrets *secret.Redactor
}

func (t *turn) update(u sdk.SessionUpdate) { t.send(t.session, u) }

func (t *turn) say(markdown string) { t.update(sdk.UpdateAgentMessageText(markdown + "\n\n")) }

// take drives a run until it ends, or needs more than a choice from the user.
func (t *turn) take(ctx context.Context, prompt []sdk.ContentBlock) (err error) {
	if t.secrets, err = t.engine.Secrets(t.session.workspace); err != nil {
		return err
	}
	run, err := t.open(prompt)
	for err == nil {
		if err = t.drive(ctx, run); err != nil {
			break
		}
		t.session.last = run.ID
		again, failure := t.settle(ctx, run.Record)
		if !again || failure != nil {
			return errors.Join(failure, t.conclude(run.Record))
		}
		run, err = t.engine.Resume(run.Record, engine.Choices{})
	}
	return err
}

// open returns the run that a prompt starts, or carries on.
func (t *turn) open(prompt []sdk.ContentBlock) (*engine.Run, error) {
	name, words, err := readPrompt(prompt)
	if err != nil {
		return nil, err
	}
	question, asked, err := t.question(t.session.last)
	switch {
	case err != nil:
		return nil, err
	case name == resume:
		return t.resume(cmp.Or(words, string(t.session.last)))
	case name == "" && asked:
		if _, err := t.engine.Answer(question.ID, words); err != nil {
			return nil, err
		}
		return t.resume(string(question.Run))
	}
	order := t.orders[delivery.Mode(cmp.Or(name, deliver))]
	switch order.Workspace = t.session.workspace; name {
	case verify:
		order.Base = cmp.Or(words, order.Base)
	case review:
		order.Task = cmp.Or(words, order.Task)
	default:
		order.Task, order.Follows = words, t.session.last
	}
	return t.engine.Begin(order)
}

func (t *turn) resume(id string) (_ *engine.Run, err error) {
	var record *rundir.Record
	if id == "" {
		record, err = t.engine.Latest(t.session.workspace, nil)
	} else {
		record, err = t.engine.Find(id)
	}
	if err != nil {
		return nil, err
	}
	if record.Workspace != t.session.workspace {
		return nil, event.Usagef("%s worked in %s; resume it there", record.ID, record.Workspace)
	}
	return t.engine.Resume(record, t.orders[record.Mode].Choices)
}

func (t *turn) drive(ctx context.Context, run *engine.Run) error {
	calls := &narrator{turn: t}
	run.Committed, run.Confirm = calls.observe, t.confirm
	run.Entered = func(e rundir.Entry) {
		if t.update(sdk.UpdatePlan(plan(run.State)...)); e.Stage != "end" {
			t.update(sdk.UpdateAgentThoughtText(fmt.Sprintf("**%s** %s\n\n", e.Stage, text.Cell(text.Line(e.Result, 400)))))
		}
	}
	_, err := run.Drive(ctx)
	err = errors.Join(err, run.Close())
	calls.abandon()
	return err
}

// conclude shows what a run has changed, and how it ended.
func (t *turn) conclude(r *rundir.Record) error {
	if err := t.showChange(r); err != nil {
		return err
	}
	question, asked, err := t.question(r.ID)
	switch answer := r.Outcome().Answer; {
	case err != nil:
		return err
	case asked:
		t.say(fmt.Sprintf("%s asks:\n\n%s\n\nYour next message is the answer. To drop this run, start another with /run.", question.Sender, quote(question.Text, question.Options...)))
		return nil
	case answer != "":
		if t.say(text.Plain(answer)); len(r.Ended.Changed) == 0 {
			return nil
		}
	}
	told, err := report.Read(r, t.secrets)
	if err != nil {
		return err
	}
	if t.say(string(told.Markdown())); !r.Final(r.Terms) {
		t.say("/resume carries on with this run.")
	}
	return nil
}

// quote returns untrusted lines as Markdown that stays text.
func quote(first string, more ...string) string {
	return text.Fence(text.Plain(strings.Join(append([]string{first}, more...), "\n")))
}
