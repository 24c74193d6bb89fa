package agent

import (
	"context"

	"pawl/internal/model"
)

// A Conversation is one context of whatever plays a role: a *model.Conversation,
// which documents the methods, or an outside agent's.
type Conversation interface {
	Say(text string)
	Heard(model.Turn)
	Answer(model.Result)
	Next(context.Context, model.Watch) (model.Turn, error)
	Tokens() int
	Window() int
	Afford(usd float64) bool
}
