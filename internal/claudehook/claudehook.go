// Package claudehook makes Claude Code verify its work before it ends a turn.
//
// A turn is compared with the commit that it began at, so committing a change
// hides nothing. Failing work goes back as often as a delivery has fixes. After
// that, and whenever nothing could be verified, the user is told so: a hook never
// loops, and is silent only about a turn that changed nothing.
package claudehook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/tree"
	"pawl/internal/view"
)

const maxReason = 8000 // bytes; Claude Code cuts a longer one

// An occasion is one of Claude Code's hook events.
type occasion string

const (
	prompted occasion = "UserPromptSubmit"
	stopping occasion = "Stop"
)

// A Reply is what a hook prints. The zero Reply lets Claude Code carry on.
type Reply struct {
	Decision string `json:"decision,omitempty"`
	ToModel  string `json:"reason,omitempty"`
	ToUser   string `json:"systemMessage,omitempty"`
}

// Unverified returns the reply that tells the user why there is no pass.
func Unverified(why string) Reply {
	return Reply{ToUser: "pawl: NOT verified. " + text.Line(why, 1200)}
}

// A turn is how the latest turn of one of Claude Code's sessions stands.
type turn struct {
	Base     string    `json:"base,omitempty"`
	Source   tree.Hash `json:"source,omitzero"` // at its start, or when it last closed
	SentBack int       `json:"sent_back,omitempty"`
	Open     bool      `json:"open,omitempty"`
}

func (turn) Topic() event.Topic { return "fact/hook/turn" }

// Handle answers one hook event. o is the order of a verify.
func Handle(ctx context.Context, e *engine.Engine, o engine.Order, input io.Reader) (Reply, error) {
	var call struct {
		Occasion occasion `json:"hook_event_name"`
		Session  string   `json:"session_id"`
	}
	if err := json.NewDecoder(input).Decode(&call); err != nil || call.Occasion != prompted && call.Occasion != stopping {
		return Reply{}, event.Usagef("stdin must hold Claude Code's %s or %s event", prompted, stopping)
	}
	sender := event.Sender("hook/" + tree.Sum([]byte(call.Session+o.Workspace)).Short())
	t, err := latest(e.Journal, sender)
	var reply Reply
	switch {
	case err != nil:
	case call.Occasion == stopping:
		if reply, err = t.stop(ctx, e, o); reply.Decision == "" {
			t.Open, t.SentBack = false, 0 // Its base stays, since another hook may send Claude back to work.
		}
	case !t.Open: // A turn that was interrupted has still to be verified.
		t, err = begin(ctx, e, o.Workspace)
	}
	if err != nil {
		return Reply{}, err
	}
	return reply, e.Journal.Thread("", sender).Record(t)
}

func latest(j *journal.Journal, sender event.Sender) (turn, error) {
	e, err := j.First(journal.Query{Sender: sender, Topics: []event.Filter{event.Filter(turn{}.Topic())}, Newest: true})
	if e.ID == 0 {
		return turn{}, err
	}
	return event.Decode[turn](e)
}

func begin(ctx context.Context, e *engine.Engine, workspace string) (turn, error) {
	head, err := gate.GitOutside(e.Environ, workspace).Run(ctx, nil, "rev-parse", "--verify", "--quiet", "HEAD")
	if err != nil && !gate.Negative(err) {
		return turn{}, err
	}
	source, err := e.Fingerprint(ctx, workspace)
	return turn{Base: strings.TrimSpace(string(head)), Source: source, Open: true}, err
}

func (t *turn) stop(ctx context.Context, e *engine.Engine, o engine.Order) (Reply, error) {
	source, err := e.Fingerprint(ctx, o.Workspace)
	if err != nil || source == t.Source {
		return Reply{}, err
	}
	reply, err := t.judge(ctx, e, o)
	if reply.Decision == "" {
		t.Source = source
	}
	return reply, err
}

func (t *turn) judge(ctx context.Context, e *engine.Engine, o engine.Order) (Reply, error) {
	if o.Base == "HEAD" && t.Base != "" {
		o.Base = t.Base
	}
	run, err := e.Begin(o)
	if err != nil {
		return Reply{}, err
	}
	ended, err := run.Drive(ctx)
	switch err = errors.Join(err, run.Close()); {
	case err != nil:
		return Unverified(err.Error()), nil //nolint:nilerr // The turn must close, or its base would fail the next one too.
	case ended.ExitCode() == 0:
		return Reply{ToUser: "pawl: verified. " + text.Line(ended.Reason, 400)}, nil
	case ended.Verdict != delivery.Fail || t.SentBack == delivery.MaxFixes:
		return Unverified(fmt.Sprintf("%s See pawl show %s", ended.Reason, run.ID)), nil
	}
	t.SentBack++
	return Reply{Decision: "block", ToModel: account(run.Record)}, nil
}

func account(r *rundir.Record) string {
	var result strings.Builder
	view.Screen{Writer: &result}.Result(r)
	return "pawl verify failed.\n" + text.Clip(result.String(), maxReason) +
		"\nMend the source, and do not weaken, skip or remove a test. If that cannot be done, or the user wants a test changed, say so plainly and stop."
}
