package script

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
)

// chat is Chat Completions, with the demands of the strictest compatible
// servers: one leading system message, and Gemini's thought signatures.
type chat struct{}

func (chat) history() string { return "messages" }

func (chat) settings(_ http.Header, request gjson.Result) (settings, error) {
	tools := request.Get("tools")
	if tools.Exists() && len(tools.Array()) == 0 {
		return settings{}, errors.New("the list of tools is empty")
	}
	limit := request.Get("max_tokens").Int() + request.Get("max_completion_tokens").Int()
	return settings{tools: stringsOf(tools.Get("#.function.name")), limit: int(limit)}, nil
}

func (chat) parts(message gjson.Result) ([]part, error) {
	p := part{raw: message.Raw}
	p.text, p.images = content(message.Get("content"))
	calls := message.Get("tool_calls").Array()
	switch role := message.Get("role").Str; role {
	case "system":
		p.kind = instructed
	case "user":
		p.kind = said
	case "assistant":
		p.kind = spoke
	case "tool":
		p.kind, p.id = answered, message.Get("tool_call_id").Str
	default:
		return nil, fmt.Errorf("the role %q is unknown", role)
	}
	switch {
	case p.text == "" && p.images == 0 && len(calls) == 0:
		return nil, errors.New("a message is empty")
	case p.images > 0 && p.kind != said:
		return nil, errors.New("only the user's messages may hold images")
	}
	parts := []part{p}
	for _, call := range calls {
		args := call.Get("function.arguments").Str
		if !isObject(args) {
			return nil, errors.New("a call's arguments are not a JSON object")
		}
		parts = append(parts, part{kind: called, text: args, id: call.Get("id").Str, seal: call.Get("extra_content.google.thought_signature").Str})
	}
	return parts, nil
}

func (chat) stream(s *stream, p *play) {
	chunk := fmt.Sprintf(`{"id":%q,"object":"chat.completion.chunk","model":%s,"choices":[`, p.id("chatcmpl", 0), quote(p.request.Model))
	delta := chunk + `{"index":0,"delta":{`
	s.event(delta + `"role":"assistant"}}]}`)
	if p.move.Text != "" {
		s.halves(delta+`"content":`, p.move.Text, "}}]}", false)
	}
	for i, call := range p.move.Calls {
		var extra string
		if i == 0 && p.sealed() {
			extra = fmt.Sprintf(`,"extra_content":{"google":{"thought_signature":%q}}`, p.seal())
		}
		piece := fmt.Sprintf(`%s"tool_calls":[{"index":%d,`, delta, i)
		s.eventf(`%s"id":%q,"type":"function","function":{"name":%s,"arguments":""}%s}]}}]}`, piece, p.id("call", i), quote(call.Tool), extra)
		s.halves(piece+`"function":{"arguments":`, call.Args, "}}]}}]}", true)
	}
	s.eventf(`%s},"finish_reason":%q}]}`, delta, p.reason("stop", "tool_calls", "length", "content_filter"))
	if gjson.Get(p.request.Body, "stream_options.include_usage").Bool() {
		s.eventf(`%s],"usage":%s}`, chunk, openAIUsage(p.move.Usage, "prompt_tokens", "completion_tokens"))
	}
	s.event("[DONE]")
}

func (chat) failure(kind, message string) string {
	return fmt.Sprintf(`{"error":{"type":%q,"message":%s}}`, kind, quote(message))
}

func (chat) overflow(o overflow) string {
	return openAIOverflow(fmt.Sprintf("This model's maximum context length is %d tokens. However, you requested %d tokens (%d in the messages, %d in the completion).",
		o.window, o.prompt+o.limit, o.prompt, o.limit))
}

func openAIOverflow(message string) string {
	return fmt.Sprintf(`{"error":{"type":"invalid_request_error","code":"context_length_exceeded","message":%q}}`, message)
}
