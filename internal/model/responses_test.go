package model_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"pawl/internal/model"
)

func TestResponsesReplay(t *testing.T) {
	const (
		reasoning = `{"type":"reasoning","id":"rs","summary":[{"text":"Hm."}],"encrypted_content":"e"}`
		text      = `{"type":"message","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"Part."}]}`
		refusal   = `{"type":"message","role":"assistant","content":[{"type":"refusal","refusal":"No."}]}`
		call      = `{"type":"function_call","id":"fc","call_id":"c","opaque":1.50,"name":"read","arguments":"{}"}`
	)
	for _, test := range []struct {
		ending, reason string
		stop           model.Stop
		text           string
		items, want    []string
	}{
		{"completed", "", model.Called, "Part.", []string{reasoning, text, call}, []string{reasoning, text, call}},
		{"completed", "", model.Refused, "No.", []string{refusal}, []string{refusal}},
		{"incomplete", "max_output_tokens", model.Cut, "Part.", []string{text, reasoning, call}, []string{text}},
		{"incomplete", "max_output_tokens", model.Cut, "", []string{reasoning}, []string{`{"type":"message","role":"assistant","content":"(no reply)"}`}},
	} {
		on(t, model.Responses, func(r *rig) {
			r.reply(events(`{"type":"response.output_item.done","item":`+test.items[0]+`}`, // the rest come only at the end
				`{"type":"response.`+test.ending+`","response":{"incomplete_details":{"reason":"`+test.reason+`"},"output":[`+strings.Join(test.items, ",")+`]}}`))
			turn := r.turn(r.start())
			equal(r, "stop", turn.Stop, test.stop)
			equal(r, "text", turn.Text, test.text)
			var got []string
			input := gjson.Get(r.replay(turn), "input").Array()
			for _, item := range input[1 : len(input)-1] {
				got = append(got, item.Raw)
			}
			equal(r, "replay", strings.Join(got, ","), strings.Join(test.want, ","))
		})
	}
}

func TestResponseFailed(t *testing.T) {
	on(t, model.Responses, func(r *rig) {
		failed := func(code string) string {
			return `{"type":"response.failed","response":{"error":{"code":"` + code + `","message":"It failed."}}}`
		}
		r.reply(events(failed("server_error")), events(failed("rate_limit_exceeded")), events(failed("invalid_prompt")))
		r.blocked(r.start(), "It failed.")
		equal(r, "retries", len(r.retries), 2)

		r.reply(events(failed("context_length_exceeded")))
		r.overflows(r.start())
	})
}
