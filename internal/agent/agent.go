// Package agent plays one role with a model: it asks, runs the calls, and asks
// again, until the role submits or meets a limit.
//
// All that the loop knows is a fold of its transcript, so a context that was
// killed goes on with the very bytes that it had. A call that may have had an
// effect is never run again: the model is told that its outcome is unknown.
package agent

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/model"
	"pawl/internal/policy"
	"pawl/internal/secret"
	"pawl/internal/text"
	"pawl/internal/tool"
)

// An Assignment is all that one context gets.
type Assignment struct {
	Thread  *journal.Thread
	Secrets *secret.Redactor
	Limits  policy.Limits
	Purse   *Purse

	// Model names what plays the role, and Converse opens a context of it.
	Model    string
	Converse func(model.Opening) Conversation

	System string
	// Task returns the first message, in about room bytes if it can. It is
	// called on a resume too, so that it can note again what it has shown.
	Task  func(room int) (string, error)
	Tools []tool.Tool
	// Submits means that only a tool can end the role. Otherwise an answer does.
	Submits bool
	// Recovered is what the camera saw of a call whose outcome is unknown.
	Recovered string
	// Mail returns what has come for the role since an event, and the ID of the last.
	Mail func(after event.ID) (string, event.ID)
}

// A Stop is a role that ended without its artifact.
type Stop struct {
	Reason string
	// Limit means that the user's bounds were reached, so no fresh context helps.
	Limit bool
}

func (s *Stop) Error() string { return s.Reason }

// A Player plays one assignment.
type Player struct {
	Assignment
	memory
}

// Resume returns a player that knows what a's thread holds, which may be nothing.
func Resume(a Assignment) (*Player, error) {
	p := &Player{Assignment: a}
	err := p.replay()
	if err == nil && p.conversation != nil {
		_, err = p.Task(p.taskRoom())
	}
	return p, err
}

// Room returns how long a result may be, so that a few fit in the window.
func (p *Player) Room() int { return min(tool.MaxResult, p.window()*bytesPerToken/6) }

// Play goes on to the role's end, and returns its last words. An error is a
// *Stop, an *event.BlockedError, ctx's, or pawl's own.
func (p *Player) Play(ctx context.Context) (string, error) {
	if p.conversation == nil {
		if err := p.open(""); err != nil {
			return "", err
		}
	}
	for {
		for len(p.pending) > 0 {
			if done, err := p.call(ctx, p.pending[0]); done || err != nil {
				return "", err
			}
		}
		if turn := p.silent; turn != nil {
			if !p.Submits && turn.Stop == model.Finished {
				return p.Secrets.String(turn.Text), p.Thread.Record()
			}
			if err := p.prompt(*turn); err != nil {
				return "", err
			}
		}
		if err := p.ask(ctx); err != nil {
			return "", err
		}
	}
}

// prompt answers a turn that called nothing.
func (p *Player) prompt(turn model.Turn) error {
	switch {
	case turn.Stop == model.Paused:
	case turn.Stop == model.Refused:
		return &Stop{Reason: "the model refused: " + text.Line(p.Secrets.String(turn.Text), 200)}
	case p.nudges > 0 && turn.Stop != model.Cut, p.nudges >= p.Limits.Failures:
		return &Stop{Reason: "it ended without a valid submit"}
	case turn.Stop == model.Cut:
		p.note(Said{Text: "Your reply reached the output limit, and no call in it was run. Go on in smaller steps.", Nudge: true})
	case p.Submits:
		p.note(Said{Text: "Text alone ends nothing. Go on with the work, or call submit.", Nudge: true})
	default:
		p.note(Said{Text: "Your reply ended early. Go on, or give your final answer.", Nudge: true})
	}
	return nil
}

// ask gets the model's next turn.
func (p *Player) ask(ctx context.Context) error {
	if err := p.withinLimits(); err != nil {
		return err
	}
	if p.Mail != nil {
		if mail, last := p.Mail(p.mail); mail != "" {
			p.note(Said{Text: p.Secrets.String(mail), Mail: last})
		}
	}
	for overflowed := false; ; {
		if err := p.fit(overflowed); err != nil {
			return err
		}
		if err := p.Purse.afford(p.conversation); err != nil {
			return err
		}
		if err := p.Thread.Record(); err != nil {
			return err
		}
		turn, err := p.conversation.Next(ctx, model.Watch{Stall: p.Limits.Stall, Retry: p.retry})
		if overflowed = errors.Is(err, model.ErrOverflow); overflowed {
			continue
		}
		if err != nil {
			return err
		}
		p.Purse.Add(turn)
		// The provider needs its own words back; the journal must not have a secret.
		p.Thread.Stage(p.redact(turn))
		p.apply(Heard(turn))
		return nil
	}
}

func (p *Player) retry(r model.Retry) error {
	p.Purse.Cost = p.Purse.Cost.Add(r.Cost)
	if err := p.Thread.Record(Retried(r)); err != nil {
		return err
	}
	return p.Purse.afford(p.conversation)
}

func (p *Player) redact(turn model.Turn) Heard {
	turn.Text, turn.Thinking = p.Secrets.String(turn.Text), p.Secrets.String(turn.Thinking)
	if !bytes.Equal(p.Secrets.Bytes(turn.Raw), turn.Raw) {
		turn.Raw = nil // A provider would reject its signed thinking if that were edited.
	}
	turn.Calls = slices.Clone(turn.Calls)
	for i, call := range turn.Calls {
		turn.Calls[i].Args = p.Secrets.String(call.Args)
	}
	return Heard(turn)
}

// call answers one call, and reports whether it ended the role.
func (p *Player) call(ctx context.Context, call model.Call) (bool, error) {
	if err := ctx.Err(); err != nil {
		return false, errors.Join(err, p.Thread.Record())
	}
	if excuse := p.excuse(call); excuse != "" {
		p.note(Answered{Result: model.Result{Call: call.ID, Text: excuse, Failed: true}, Cut: true, Changed: p.Recovered != ""})
		return false, nil
	}
	result, err := p.run(ctx, call)
	if err != nil && (ctx.Err() == nil || result.Text == "") {
		return false, errors.Join(err, p.Thread.Record())
	}
	answer := Answered{Changed: result.Changed, Marks: p.fresh(result.Marks), Cut: err != nil, Result: model.Result{
		Call: call.ID, Text: text.Clip(p.Secrets.String(result.Text), p.Room()), Image: result.Image, Failed: result.Failed,
	}}
	answer.Futile = result.Failed || !result.Changed && p.repeats(call, answer.Text)
	if answer.Futile && p.futile+1 == p.Limits.Failures {
		answer.Text = text.Clip(answer.Text, p.Room()-len(diagnose)) + diagnose
	}
	p.note(answer)
	if err != nil || result.Done {
		return result.Done, errors.Join(err, p.Thread.Record())
	}
	return false, nil
}

func (p *Player) run(ctx context.Context, call model.Call) (tool.Result, error) {
	var names []string
	for _, t := range p.Tools {
		if t.Name == call.Name {
			return t.Run(ctx, call)
		}
		names = append(names, t.Name)
	}
	return tool.Refusef("There is no tool %q. The tools are: %s.", text.Line(call.Name, 60), strings.Join(names, ", ")), nil
}

// excuse says why a call must not be run, if it must not.
func (p *Player) excuse(call model.Call) string {
	switch {
	case p.begun:
		return strings.TrimSpace("[pawl: interrupted, outcome unknown. The call may have run in part or in full, and every process has ended. Check before you repeat it.]\n" + p.Recovered)
	case p.void, p.replayed && strings.Contains(call.Args, secret.MarkerPrefix):
		return "[pawl: not run, because of an interruption. Call it again if you still need it.]"
	default:
		return ""
	}
}

// note stages a fact and takes it in.
func (p *Player) note(fact event.Fact) {
	p.Thread.Stage(fact)
	p.apply(fact)
}
