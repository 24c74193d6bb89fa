package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pawl/internal/brief"
	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/ladder"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// Asks returns the ladder of questions for a human.
func (e *Engine) Asks() *ladder.Ladder { return e.asks }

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

// confirm returns the brief once the user has approved it.
func (r *Run) confirm(ctx context.Context, b brief.Brief) (brief.Brief, error) {
	if r.Confirm != nil {
		return r.Confirm(ctx, b)
	}
	draft := b.TOML()
	if len(draft) > ladder.MaxText-100 {
		return b, &event.BlockedError{Missing: "the brief awaits your approval, and is too long to mail", Remedy: "run pawl resume on a terminal"}
	}
	q := ladder.Question{Call: "brief " + tree.Sum(draft).String(), Text: "Work to this brief?\n\n" + string(draft), Options: []string{"yes", "no"}}
	ask, err := r.ask(ctx, r.thread, q)
	for err == nil && ask.Answer.Ending == ladder.Withdrawn { // The run was cancelled, and has been resumed.
		q.Call = fmt.Sprint("brief ", tree.Sum(draft), " after ", ask.ID)
		ask, err = r.ask(ctx, r.thread, q)
	}
	if err == nil && !slices.Contains([]string{"y", "yes"}, strings.ToLower(ask.Answer.Text)) {
		err = ErrDeclined
	}
	return b, err
}

// askForEvidence mails the steps of each check that waits for a person, once
// for a source state.
func (r *Run) askForEvidence() error {
	for _, review := range r.Standing() {
		for _, v := range review.Verification {
			c, _ := r.Frozen.Check(v.ID)
			if c.Needs == "" || !c.Required || v.Status != check.Blocked || review.Verdict != delivery.Unproven {
				continue
			}
			if _, err := r.engine.asks.Ask(r.thread, ladder.Question{Mail: r.Origin.Mail.ID, Call: evidenceCall(c.ID) + review.Source.Short(), Text: r.steps(c, review.Source)}); err != nil {
				return err
			}
		}
	}
	return nil
}

func evidenceCall(id brief.CheckID) string { return fmt.Sprintf("check %s ", id) }

func (r *Run) steps(c brief.Check, source tree.Hash) string {
	steps := []string{fmt.Sprintf("Build the source in %s (state %s).", r.Workspace, source.Short())}
	for line := range strings.Lines(text.Clip(c.Steps, ladder.MaxText/2)) {
		if line = strings.TrimSpace(line); line != "" {
			number, rest, _ := strings.Cut(line, " ")
			if rest != "" && len(number) < 4 && strings.ContainsAny(number, ".)-*") && strings.Trim(number, "0123456789.)-*") == "" {
				line = rest
			}
			steps = append(steps, line)
		}
	}
	steps = append(steps, fmt.Sprintf("Report it: pawl attest %s %s --build BUILD --observed TEXT --file EVIDENCE", r.ID, c.ID))
	var question strings.Builder
	fmt.Fprintf(&question, "Check %s needs a %s.\n", c.ID, c.Needs)
	for i, step := range steps {
		fmt.Fprintf(&question, "%d. %s\n", i+1, step)
	}
	fmt.Fprintf(&question, "Or go on without it: pawl waive %s %s --reason TEXT", r.ID, c.ID)
	return question.String()
}

// settleAsks answers what asked a person for a check, so that the run goes on.
func (e *Engine) settleAsks(run event.RunID, id brief.CheckID, how string) error {
	asks, err := e.asks.Inbox()
	for _, ask := range asks {
		if err == nil && ask.Run == run && ask.Sender == event.Runtime && strings.HasPrefix(ask.Call, evidenceCall(id)) {
			_, err = e.asks.Answer(ask.ID, how)
		}
	}
	return err
}
