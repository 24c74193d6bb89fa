package model

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
)

const (
	defaultWindow = 128_000
	defaultOutput = 32_000 // where a limit must be named and the model's own is not known
	minOutput     = 1024   // the least that is worth a call
	bytesPerToken = 3      // of text that no provider has counted yet
	imageBytes    = 6400   // the text that costs as many tokens as an image
)

// A Conversation is one context of one model. It is not safe for concurrent use.
type Conversation struct {
	endpoint Endpoint
	client   *http.Client
	wire     wire
	history  history
	learnt   Learnt
	served   int  // the window that Ollama named
	probed   bool // Ollama has been asked for it, and has taken a prompt since

	calls   map[string]bool // the ID of every call so far
	waiting int             // calls of the last turn that have no result yet
	spelt   bool            // the last turn was not replayed, so its calls have portable IDs

	size     int     // bytes of text in the history
	reported int     // tokens in the history when the provider last counted
	counted  int     // size at that time
	afforded int     // the output that the next call can pay for; zero if unlimited
	billed   float64 // USD for the last turn
}

// NewConversation starts a conversation. Every request goes through client.
func NewConversation(e Endpoint, client *http.Client, opening Opening) *Conversation {
	direct := *client // a redirect would take the history to a server that the user did not name
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c := &Conversation{endpoint: e, client: &direct, wire: wireOf(e.Wire), calls: map[string]bool{}}
	c.history.write(c.wire.open(&e, opening))
	c.size = len(c.history.bytes)
	return c
}

// Say appends the user's text. Every call must have its result first.
func (c *Conversation) Say(text string) {
	text = valid(orElse(text, noReply))
	c.wire.say(&c.history, text)
	c.size += len(text)
}

// Heard appends a turn that Next returned, in this process or an earlier one.
// To keep a turn after the history before it has changed, as in a compaction,
// pass only its Text and Calls: its reasoning and usage belong to the old prefix.
func (c *Conversation) Heard(t Turn) {
	var entries []gjson.Result
	if t.Model == c.endpoint.Name {
		entries = gjson.Parse(canonical(t.Raw)).Array()
		c.learnt = t.Learnt
		if t.Learnt.Window > 0 {
			c.endpoint.seen.window.CompareAndSwap(0, int64(t.Learnt.Window))
		}
	}
	if c.spelt = len(entries) == 0; c.spelt {
		text, calls := t.Text, slices.Clone(t.Calls)
		for i, call := range calls {
			calls[i].ID = portable(call.ID)
		}
		if len(t.Calls) == 0 {
			text = orElse(text, noReply)
		}
		entries = gjson.Parse(canonical([]byte(array(c.wire.spell(text, calls))))).Array()
	}
	c.wire.heard(&c.history, entries)

	c.size += t.size()
	c.waiting, c.billed = len(t.Calls), t.Cost.USD
	for _, call := range t.Calls {
		c.calls[call.ID] = true
	}
	if !t.Usage.Estimated && t.Usage.Prompt() > 0 {
		c.reported, c.counted = t.Usage.Prompt()+t.Usage.Output, c.size
	}
}

// size is the bytes of text that t adds to later prompts.
func (t *Turn) size() int {
	n := len(t.Text)
	for _, call := range t.Calls {
		n += len(call.Name) + len(call.Args)
	}
	return n
}

// Answer appends the result of one call. Each call gets one, in order.
func (c *Conversation) Answer(r Result) {
	r.Text = valid(orElse(r.Text, noOutput))
	if c.spelt {
		r.Call = portable(r.Call)
	}
	c.waiting--
	c.wire.answer(&c.history, r, c.waiting == 0)
	c.size += len(r.Text)
	if r.Image != nil {
		c.size += imageBytes
	}
}

// Tokens estimates the next request's prompt: the provider's last count, plus
// a token for every three bytes since. A server that counts too few cannot take
// it below a token for every four bytes.
func (c *Conversation) Tokens() int {
	return max(c.reported+(c.size-c.counted)/bytesPerToken, c.size/4)
}

// Window is the size of the model's context in tokens: as learnt from an
// overflow, else as the catalog has it, else a default.
func (c *Conversation) Window() int { return cmp.Or(c.knownWindow(), defaultWindow) }

func (c *Conversation) knownWindow() int {
	return cmp.Or(int(c.endpoint.seen.window.Load()), c.endpoint.Facts.Window)
}

// limit is the output to ask for next, or zero to leave it to the server.
func (c *Conversation) limit() int {
	limit := cmp.Or(c.learnt.MaxOutput, c.endpoint.Facts.MaxOutput)
	if limit == 0 && c.endpoint.Wire == Messages {
		limit = defaultOutput
	}
	if window := c.knownWindow(); window > 0 {
		tokens := c.Tokens()
		limit = min(limit, max(window-tokens-tokens/16, minOutput))
	}
	if c.afforded > 0 {
		limit = min(cmp.Or(limit, defaultOutput), c.afforded)
	}
	return limit
}

// Ceiling is the most that the next call could cost, if Tokens is right.
func (c *Conversation) Ceiling() Cost {
	return c.endpoint.Facts.Price.worst(c.Tokens(), cmp.Or(c.limit(), c.Window()))
}

// Afford lowers the next call's output limit until its Ceiling is within usd.
// It reports false if that leaves too little to be of use. A model with no
// known price is afforded while usd is more than its last turn was billed.
func (c *Conversation) Afford(usd float64) bool {
	c.afforded = 0
	switch ceiling := c.Ceiling(); {
	case ceiling.Unknown:
		return usd > c.billed
	case ceiling.USD <= usd:
		return true
	}
	price, tokens := c.endpoint.Facts.Price, c.Tokens()
	if price.worst(tokens, minOutput).USD > usd {
		return false
	}
	c.afforded = int((usd - price.worst(tokens, 0).USD) * 1e6 / price.at(tokens).Output)
	return true
}
