package model_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"pawl/internal/model"
)

const chatStop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

func chatDelta(members string) string { return `{"choices":[{"delta":{` + members + `}}]}` }

// fragment is a chunk with a piece of a call: the members in head, and a function.
func fragment(head, name, args string) string {
	return chatDelta(fmt.Sprintf(`"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]`, head, name, args))
}

func TestChatCallsAreToldApart(t *testing.T) {
	const two = `bash{"a":1} bash{"b":2} `
	for name, test := range map[string]struct {
		chunks []string
		want   string
	}{
		"one index, two IDs": {[]string{fragment(`"index":0,"id":"x",`, "bash", `{"a"`), fragment(`"index":0,`, "", `:1}`), fragment(`"index":0,"id":"y",`, "bash", `{"b":2}`)}, two},
		"no index, two IDs":  {[]string{fragment(`"id":"x",`, "bash", `{"a":1}`), fragment(`"id":"y",`, "bash", `{"b"`), fragment(``, "", `:2}`)}, two},
		"no ID":              {[]string{fragment(`"index":0,`, "bash", `{"a":1}`), fragment(`"index":1,`, "bash", `{"b":2}`)}, two},
		"neither":            {[]string{fragment(``, "bash", `{"a":1}`), fragment(``, "bash", `{"b":2}`)}, two},
		"interleaved":        {[]string{fragment(`"index":0,"id":"x",`, "bash", `{"a"`), fragment(`"index":1,"id":"y",`, "bash", `{"b"`), fragment(`"index":0,`, "", `:1}`), fragment(`"index":1,`, "", `:2}`)}, two},
		"head repeated":      {[]string{fragment(`"index":0,"id":"x",`, "bash", `{"a":`), fragment(`"index":0,"id":"x",`, "bash", `{}}`)}, `bash{"a":{}} `},
		"braces in a string": {[]string{fragment(``, "bash", `{"a":"\"}`), fragment(``, "", `{\\"}`)}, `bash{"a":"\"}{\\"} `},
		"placeholder":        {[]string{fragment(`"index":0,"id":"x",`, "bash", `{}`), fragment(`"index":0,`, "", `{"a"`), fragment(`"index":0,`, "", `:1}`)}, `bash{"a":1} `},
		"late name":          {[]string{fragment(`"index":0,"id":"x",`, "", ``), fragment(`"index":0,`, "bash", `{"a":1}`)}, `bash{"a":1} `},
		"arguments unquoted": {[]string{chatDelta(`"tool_calls":[{"function":{"name":"bash","arguments":{"a":1}}}]`)}, `bash{"a":1} `},
	} {
		t.Run(name, func(t *testing.T) {
			on(t, model.Chat, func(r *rig) {
				for _, end := range []string{chatStop, "[DONE]"} {
					r.reply(events(append(slices.Clip(test.chunks), end)...))
					turn := r.turn(r.start())
					var got strings.Builder
					for _, call := range turn.Calls {
						got.WriteString(call.Name + call.Args + " ")
					}
					equal(r, "calls", got.String(), test.want)
					equal(r, "stop", turn.Stop, model.Called)
				}
			})
		})
	}
}

func TestChatEndsInsideACall(t *testing.T) {
	on(t, model.Chat, func(r *rig) {
		r.reply(events(fragment(``, "bash", `{"command":"rm -r `), "[DONE]"), events(`{"choices":[{"finish_reason":"error"}]}`), events("{oops"))
		equal(r, "text", r.turn(r.start()).Text, "fine")
		equal(r, "retries", len(r.retries), 3)
	})
}

func TestChatReturnsWhatItDoesNotKnow(t *testing.T) {
	on(t, model.Chat, func(r *rig) {
		r.reply(events(
			chatDelta(`"reasoning_content":"Hm","reasoning_details":[{"type":"reasoning.text","text":"H"}]`),
			chatDelta(`"reasoning_content":"m.","reasoning_details":[{"type":"reasoning.text","text":"m","signature":"s"},{"type":"reasoning.encrypted","data":"d"}]`),
			fragment(`"index":0,"id":"x",`, "read", "{}"),
			chatDelta(`"extra_content":{"m":1},"tool_calls":[{"index":1,"id":"y","opaque":[1.50],"function":{"name":"read","seal":"z"}}]`),
			fragment(`"index":1,"opaque":null,`, "", "{}"), chatStop))
		turn := r.turn(r.start())
		equal(r, "thinking", turn.Thinking, "Hmm.")
		equal(r, "replay", gjson.Get(r.replay(turn), "messages.2").Raw, `{"reasoning_content":"Hmm.","extra_content":{"m":1},`+
			`"reasoning_details":[{"type":"reasoning.text","text":"Hm","signature":"s"},{"type":"reasoning.encrypted","data":"d"}],"role":"assistant","content":null,"tool_calls":[`+
			`{"id":"x","function":{"name":"read","arguments":"{}"},"type":"function"},`+
			`{"id":"y","opaque":[1.50],"function":{"name":"read","seal":"z","arguments":"{}"},"type":"function"}]}`)
	})
}

func TestGeminiGetsAStandInSignature(t *testing.T) {
	on(t, model.Chat, func(r *rig) {
		r.name = "gemini/m"
		body := r.replay(model.Turn{Model: "other/m", Calls: []model.Call{{ID: "a", Name: "read", Args: "{}"}, {ID: "b", Name: "read", Args: "{}"}}})
		equal(r, "signatures", gjson.Get(body, "messages.2.tool_calls.#.extra_content.google.thought_signature").Raw, `["skip_thought_signature_validator"]`)
	})
}

func TestChatNamesItsLimitAsTheServerWants(t *testing.T) {
	on(t, model.Chat, func(r *rig) {
		r.facts.MaxOutput = 5000
		r.reply(document(400, `{"error":{"message":"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}}`))
		holds(r, r.replay(r.turn(r.start())), `"max_completion_tokens":5000`)
		holds(r, r.requests[0].body, `"max_tokens":5000`)

		r.official = true
		r.turn(r.start())
		holds(r, r.sent().body, `"max_completion_tokens":5000`, `"prompt_cache_key":"run-1"`)
	})
}

func TestChatCallsAreBounded(t *testing.T) {
	on(t, model.Chat, func(r *rig) {
		r.play(calls(513))
		r.blocked(r.start(), "512 calls")
	})
}
