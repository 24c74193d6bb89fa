package model_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"pawl/internal/model"
	"pawl/internal/model/script"
)

// prose is text that the scripted model counts as so many tokens.
func prose(tokens int) string { return strings.Repeat("abc ", tokens) }

// limit is the output that the latest request asked for.
func (r *rig) limit() int { return int(gjson.Get(r.sent().body, "max_*tokens").Int()) }

func (r *rig) overflows(c *model.Conversation, phrases ...string) {
	r.Helper()
	_, err := r.next(c)
	if !errors.Is(err, model.ErrOverflow) {
		r.Fatalf("got %v, want an overflow", err)
	}
	holds(r, err.Error(), phrases...)
}

func TestOutputIsLoweredToFit(t *testing.T) {
	for window, retries := range map[int]int{8000: 0, 0: 1, 200_000: 1} { // as configured: right, absent, wrong
		onEachWire(t, func(r *rig) {
			r.facts = model.Facts{Window: window, MaxOutput: 8000}
			r.Window("m", 8000)
			start := func() *model.Conversation {
				c := r.start()
				c.Say(prose(1000))
				return c
			}
			turn := r.turn(start())
			equal(r, "retries", len(r.retries), retries)
			if r.limit() < 2000 {
				r.Errorf("asked for only %d tokens", r.limit())
			}

			resumed := start()
			carryOn(resumed, turn)
			r.turn(resumed)
			equal(r, "retries after a resume", len(r.retries), 0)
		})
	}
}

func TestServersOwnOutputLimitIsLowered(t *testing.T) {
	on(t, model.Chat, func(r *rig) {
		r.reply(document(400, `{"message":"This model's maximum context length is 8000 tokens. However, you requested 9000 tokens (1000 in the messages, 8000 in the completion)."}`))
		turn := r.turn(r.start())
		equal(r, "limit", r.limit(), 6938)
		r.replay(turn)
		equal(r, "limit after a resume", r.limit(), 6938)
	})
}

func TestOverflowTeachesTheWindow(t *testing.T) {
	onEachWire(t, func(r *rig) {
		r.Window("m", 8000)
		e := r.endpoint()
		c := model.NewConversation(e, r.client, opening)
		equal(r, "default window", c.Window(), 128_000)
		c.Say(prose(9000))
		r.overflows(c)
		equal(r, "requests", len(r.requests), 1)
		want := 8000
		if r.wire == model.Responses { // which names no size
			want = c.Tokens()
		}
		equal(r, "the next context's window", model.NewConversation(e, r.client, opening).Window(), want)
	})
}

func TestOverflowInEachServersWords(t *testing.T) {
	on(t, model.Chat, func(r *rig) {
		for window, reply := range map[int]http.HandlerFunc{
			4096:      document(400, `{"error":{"type":"exceed_context_size_error","n_prompt_tokens":5000,"n_ctx":4096}}`),
			8192:      document(400, `{"message":"This model's maximum context length is 8192 tokens. However, your request has 9000 input tokens."}`),
			200_000:   events(`{"error":{"message":"prompt is too long: 200001 tokens \u003e 200000 maximum"}}`),
			1_048_576: document(400, `[{"error":{"message":"The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."}}]`),
		} {
			r.reply(reply)
			c := r.start()
			r.overflows(c)
			equal(r, "window", c.Window(), window)
		}
		r.reply(document(413, ""))
		r.overflows(r.start(), "413")
	})
}

func TestRejectedOutputLimitIsRemembered(t *testing.T) {
	onEachWire(t, func(r *rig) {
		r.facts.MaxOutput = 64_000
		message := "This model supports at most 4096 completion tokens, whereas you provided 64000."
		if r.wire == model.Messages {
			message = "max_tokens: 64000 > 4096, which is the maximum allowed number of output tokens for m"
		}
		r.reply(document(400, `{"error":{"message":"`+message+`"}}`))
		r.replay(r.turn(r.start()))
		equal(r, "limit", r.limit(), 4096)
	})
}

func TestKeptTurnBringsNoOldPrefix(t *testing.T) {
	onEachWire(t, func(r *rig) {
		move := calls(1)
		move.Usage = script.Usage{Input: 90_000, Output: 10}
		r.play(move)
		old := r.start()
		turn := r.turn(old)
		carryOn(old, turn)
		equal(r, "the provider's count is used", old.Tokens()/1000, 90)

		compacted := r.start()
		carryOn(compacted, model.Turn{Text: turn.Text, Calls: turn.Calls})
		equal(r, "thousands of tokens", compacted.Tokens()/1000, 0)
		r.reply(document(200, recorded(r, r.wire, script.Say("fine"))))
		r.turn(compacted)
		holds(r, r.sent().body, "echo 0")
		lacks(r, r.sent().body, "seal+")
	})
}

func TestOllamaIsAskedForItsWindow(t *testing.T) {
	on(t, model.Chat, func(r *rig) {
		r.name = "ollama/m"
		serves := func(tokens string) {
			r.reply(document(200, "{}"), document(200, `{"models":[{"name":"other","context_length":9},{"name":"m:latest","context_length":`+tokens+`}]}`))
		}
		c := r.start()
		c.Say(prose(20_000))
		serves("4096")
		r.overflows(c, "reads 4096", "OLLAMA_CONTEXT_LENGTH")
		equal(r, "paths", r.requests[0].URL.Path+r.sent().URL.Path, "/api/generate/api/ps")

		serves("65536")
		carryOn(c, r.turn(c))
		r.turn(c)
		equal(r, "window", c.Window(), 65536)
		equal(r, "requests", len(r.requests), 6)
	})
}

func TestOllamaShortfallIsTruncation(t *testing.T) {
	on(t, model.Chat, func(r *rig) {
		r.name = "ollama/m"
		r.reply(document(404, ""))
		r.play(script.Move{Text: "Half read.", Usage: script.Usage{Input: 2050, Output: 3}})
		c := r.start()
		c.Say(prose(20_000))
		r.overflows(c, "reads 2050")
		equal(r, "window", c.Window(), 2050)
	})
}
