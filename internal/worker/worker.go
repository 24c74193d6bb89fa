// Package worker presents an outside agent, such as Claude Code, as a model.
//
// The agent runs in an annex that hides the workspace and opens only its vendor's
// hosts. Its one way to act is an MCP server here, on which each call becomes a
// turn of a conversation. So the loop that plays a model plays it too, with the
// same tools, limits and transcript, and nothing that it prints or exits with
// can end a role well.
package worker

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"pawl/internal/agent"
	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/model"
)

const (
	// window sizes the task and the results. The agent manages its own context.
	window        = 200_000
	bytesPerToken = 3
	// patience is how many stalls an agent may go without a call. Its own
	// requests, with their retries, cannot be seen from here.
	patience = 10
	// maxStarts bounds how often an agent that ends without its artifact is
	// started, since each start reads the whole task again.
	maxStarts = 3
)

//go:embed preface.md
var preface string

// A Worker is an outside agent in one role. The caller must Close it.
type Worker struct {
	Agent config.Outside
	Gate  *gate.Gate
	// Thread records the agent's own start and connections.
	Thread *journal.Thread
	// Dir is where the role's tools see the workspace.
	Dir string

	sitting *sitting // the agent's process, if it has one
	starts  int
	owed    string // what an earlier conversation could no longer tell it
}

// Close ends the agent's process, and keeps what it has changed in its login.
func (w *Worker) Close() (err error) {
	if w.sitting != nil {
		err, w.sitting = w.sitting.close(), nil
	}
	return errors.Join(err, w.Thread.Record())
}

// A Conversation lasts as long as one process of the agent. Past that it
// overflows, so the next one is opened with the task and the steps so far.
type Conversation struct {
	worker  *Worker
	opening model.Opening
	heard   bool
	size    int

	said   strings.Builder // what the agent has yet to be told
	asked  *request        // the call that it waits on
	answer model.Result
}

// Converse opens a conversation. The agent starts at its first Next.
func (w *Worker) Converse(o model.Opening) *Conversation {
	return &Conversation{worker: w, opening: o, size: len(o.System)}
}

// Say adds to the prompt, or later to the result of the last call.
func (c *Conversation) Say(text string) {
	c.said.WriteString("\n\n" + text)
	c.size += len(text)
}

// Heard notes that the conversation has begun.
func (c *Conversation) Heard(model.Turn) { c.heard = true }

// Answer holds a result until Next, by when the journal has it.
func (c *Conversation) Answer(r model.Result) { c.answer, c.size = r, c.size+len(r.Text) }

// Tokens estimates the history, but never as full: the agent compacts its own.
func (c *Conversation) Tokens() int { return min(c.size/bytesPerToken+1, window/2) }

// Window is the size that is assumed of the agent's context.
func (*Conversation) Window() int { return window }

// Afford reports false, since an agent's spending is not known.
func (*Conversation) Afford(float64) bool { return false }

// Next returns the agent's next call, or its last words. An agent that fails or
// falls silent is an *event.BlockedError.
func (c *Conversation) Next(ctx context.Context, watch model.Watch) (_ model.Turn, err error) {
	w := c.worker
	switch {
	case c.asked != nil:
		c.answer.Text += c.said.String()
		c.asked.reply <- c.answer
	case w.sitting != nil:
		w.sitting.prompts <- c.said.String()
	case w.starts == maxStarts:
		return model.Turn{}, &agent.Stop{Reason: fmt.Sprintf("it ended %d times without a valid submit", maxStarts)}
	case c.heard:
		if w.starts > 0 {
			w.owed = c.said.String()
		}
		return model.Turn{}, model.ErrOverflow
	default:
		w.starts++
		if w.sitting, err = w.start(ctx, c.opening.Tools, c.opening.System+"\n"+fmt.Sprintf(preface, w.Dir)+c.said.String()+w.owed); err != nil {
			return model.Turn{}, err
		}
	}
	c.asked = nil
	c.said.Reset()
	turn := model.Turn{Stop: model.Finished, Cost: model.Cost{Unknown: true}, Usage: model.Usage{Estimated: true}, Model: w.Agent.Name}
	select {
	case c.asked = <-w.sitting.requests:
		turn.Stop, turn.Calls = model.Called, []model.Call{{ID: "call_" + rand.Text()[:16], Name: c.asked.tool, Args: c.asked.args}}
		return turn, nil
	case ending := <-w.sitting.ended:
		if turn.Text, err = ending.answer, ending.fault; err == nil && !w.sitting.joined.Load() {
			err = errors.New("it ended without connecting to pawl's tools")
		}
	case <-time.After(patience * watch.Stall):
		err = fmt.Errorf("it made no call for %v", patience*watch.Stall)
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return model.Turn{}, ctx.Err()
	}
	if err != nil {
		return model.Turn{}, &event.BlockedError{Missing: w.Agent.Title + " failed: " + w.sitting.explain(err), Remedy: remedy(w.Agent)}
	}
	if w.Agent.ACP { // It can be prompted again.
		return turn, nil
	}
	return turn, w.Close()
}

func remedy(a config.Outside) string {
	if a.SignIn == "" {
		return "check that it is logged in and works by itself, or choose another model"
	}
	return fmt.Sprintf("check that it works by itself, log in with %s if need be, or choose another model", a.SignIn)
}
