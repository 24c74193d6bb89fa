package model_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"pawl/internal/model"
)

// message replies with blocks that each come whole.
func message(stop string, blocks ...string) http.HandlerFunc {
	var data []string
	for i, block := range blocks {
		data = append(data, fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, block))
	}
	return events(append(data, `{"type":"message_delta","delta":{"stop_reason":"`+stop+`","stop_details":{"explanation":"Why."}}}`, `{"type":"message_stop"}`)...)
}

func TestMessagesReplay(t *testing.T) {
	const (
		signed   = `{"type":"thinking","thinking":"","signature":"s"}`
		redacted = `{"type":"redacted_thinking","data":"d"}`
		text     = `{"type":"text","text":"Part."}`
		call     = `{"type":"tool_use","id":"t","caller":{"type":"direct"},"name":"read","input":{"n":1.50}}`
		nothing  = `{"type":"text","text":"(no reply)"}`
	)
	for _, test := range []struct {
		reason       string
		stop         model.Stop
		blocks, want []string
	}{
		{"tool_use", model.Called, []string{signed, redacted, `{"type":"text","text":"\n"}`, call}, []string{signed, redacted, call}},
		{"end_turn", model.Finished, nil, []string{nothing}},
		{"stop_sequence", model.Finished, []string{signed}, []string{signed, nothing}},
		{"pause_turn", model.Paused, []string{text}, []string{text}},
		{"max_tokens", model.Cut, []string{text, `{"type":"thinking","thinking":"Unsig"}`}, []string{text}},
		{"model_context_window_exceeded", model.Cut, []string{signed, call}, []string{signed, nothing}},
		{"refusal", model.Refused, []string{text, call}, []string{`{"type":"text","text":"Why."}`}},
	} {
		on(t, model.Messages, func(r *rig) {
			r.reply(message(test.reason, test.blocks...))
			turn := r.turn(r.start())
			equal(r, test.reason, turn.Stop, test.stop)
			equal(r, test.reason, gjson.Get(r.replay(turn), "messages.1.content").Raw, "["+strings.Join(test.want, ",")+"]")
		})
	}
}

func TestUnboundThinkingIsDropped(t *testing.T) {
	on(t, model.Messages, func(r *rig) {
		rejection := document(400, `{"error":{"message":"Invalid signature in thinking block. The block is bound to a different conversation."}}`)
		r.reply(rejection)
		body := r.replay(r.turn(r.start()))
		lacks(r, r.requests[0].body, "drop_block")
		equal(r, "recovery", gjson.Get(body, "thinking.block_binding.prefix_mismatch_behavior").Str, "drop_block")
		holds(r, r.sent().Header.Get("Anthropic-Beta"), "thinking-binding")

		r.reply(rejection, rejection)
		r.blocked(r.start(), "bound to a different")
	})
}

func TestCacheMarkBridgesALongTurn(t *testing.T) {
	for n, marks := range map[int]int{2: 0, 10: 1} {
		on(t, model.Messages, func(r *rig) {
			r.play(calls(n))
			body := r.replay(r.turn(r.start()))
			equal(r, "standing marks", gjson.Get(body, "[cache_control.type,system.0.cache_control.type]").Raw, `["ephemeral","ephemeral"]`)
			equal(r, "marks where the last request ended", strings.Count(gjson.Get(body, "messages.0").Raw, "cache_control"), marks)
		})
	}
}

func TestAnthropicsOwnModels(t *testing.T) {
	on(t, model.Messages, func(r *rig) {
		r.turn(r.start())
		lacks(r, r.sent().body, "thinking", "eager")

		r.name, r.official = "anthropic/claude-opus-5-5", true
		r.reply(message("end_turn"))
		r.turn(r.start())
		holds(r, r.sent().body, `"thinking":{"type":"adaptive","display":"summarized"}`, `"eager_input_streaming":true`, `"max_tokens":128000`)
	})
}
