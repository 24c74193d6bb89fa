package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrOverflow means that the history no longer fits the model's context.
// Window holds what was learnt about its size.
var ErrOverflow = errors.New("the conversation does not fit the model's context")

const defaultStall = 90 * time.Second

// A Watch follows one call of Next. Any field may be zero.
type Watch struct {
	Stall time.Duration      // the silence that ends an attempt; it doubles after each such end
	Text  func(delta string) // the reply as it arrives; a Retry voids what came before it
	Retry func(Retry) error  // called before each wait; an error ends Next with that error
}

// A Retry reports a failed attempt that will be repeated.
type Retry struct {
	Attempt int           `json:"attempt"` // the one that failed, from 1
	Wait    time.Duration `json:"wait"`
	Cause   string        `json:"cause"`

	// Cost is an estimate for a reply that began and then failed. No Turn includes it.
	Cost Cost `json:"cost,omitzero"`
}

// Next asks for the model's next turn, and leaves the history as it is: pass
// the turn to Heard. The history must end with Say, Answer or a Paused turn.
// Its error matches ErrOverflow, or is an *event.BlockedError, ctx's error or
// the error of w.Retry.
func (c *Conversation) Next(ctx context.Context, w Watch) (Turn, error) {
	if c.waiting != 0 {
		return Turn{}, fmt.Errorf("the last turn's calls and results differ in number by %d", c.waiting)
	}
	stall := cmp.Or(w.Stall, defaultStall)
	if err := c.fitOllama(ctx, stall); err != nil {
		return Turn{}, err
	}
	tries := retrier{Conversation: c, limit: c.limit(), stall: stall}
	c.afforded = 0
	for {
		t, err := c.attempt(ctx, tries.limit, tries.stall, w.Text)
		switch {
		case err == nil:
			c.probed = true
			c.endpoint.seen.answered.Store(true)
			if err := c.truncated(t.Usage); err != nil {
				return Turn{}, err
			}
			return t, nil
		case ctx.Err() != nil:
			return Turn{}, ctx.Err()
		}
		retry, err := tries.after(err)
		if err == nil && w.Retry != nil {
			retry.Cost = t.Cost
			err = w.Retry(retry)
		}
		if err != nil {
			return Turn{}, err
		}
		select {
		case <-ctx.Done():
			return Turn{}, ctx.Err()
		case <-time.After(retry.Wait):
		}
	}
}

func (c *Conversation) learnWindow(tokens int) {
	c.learnt.Window = tokens
	c.endpoint.seen.window.Store(int64(tokens))
}
