package script

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// messages is Anthropic's Messages.
type messages struct{}

func (messages) history() string { return "messages" }

func (messages) settings(header http.Header, request gjson.Result) (s settings, err error) {
	s.instructions, _ = content(request.Get("system"))
	s.tools, s.limit = stringsOf(request.Get("tools.#.name")), int(request.Get("max_tokens").Int())
	switch {
	case header.Get("Anthropic-Version") == "":
		err = errors.New("the anthropic-version header is missing")
	case header.Get("X-Api-Key") != "" && header.Get("Authorization") != "":
		err = errors.New("the request has two credentials")
	case s.limit < 1:
		err = errors.New("max_tokens is missing")
	}
	return s, err
}

func (messages) parts(message gjson.Result) (parts []part, err error) {
	role, blocks := message.Get("role").Str, message.Get("content")
	if blocks.Type == gjson.String {
		blocks = gjson.Parse(`[{"type":"text","text":` + blocks.Raw + "}]")
	}
	for _, block := range blocks.Array() {
		p := part{raw: block.Raw, text: block.Get("text").Str, apart: parts == nil}
		kind := block.Get("type").Str
		switch role + " " + kind {
		case "user text":
			p.kind = said
		case "user tool_result":
			p.kind, p.id = answered, block.Get("tool_use_id").Str
			p.text, p.images = content(block.Get("content"))
		case "assistant text":
			p.kind = spoke
		case "assistant thinking", "assistant redacted_thinking":
			p.kind, p.seal = thought, block.Get("signature").Str+block.Get("data").Str
		case "assistant tool_use":
			p.kind, p.id, p.text = called, block.Get("id").Str, block.Get("input").Raw
		default:
			return nil, fmt.Errorf("the role %q cannot have a block of type %q", role, kind)
		}
		switch {
		case kind == "text" && strings.TrimSpace(p.text) == "":
			return nil, errors.New("a text block is blank")
		case kind == "thinking" && (p.seal == "" || !block.Get("thinking").Exists()):
			return nil, errors.New("a thinking block lacks its text or its signature")
		case p.kind == called && !isObject(p.text):
			return nil, errors.New("a call's input is not a JSON object")
		}
		parts = append(parts, p)
	}
	if len(parts) == 0 || parts[len(parts)-1].kind == thought {
		return nil, errors.New("a message is empty, or ends with thinking")
	}
	return parts, nil
}

func (messages) stream(s *stream, p *play) {
	u := p.move.Usage
	s.eventf(`{"type":"message_start","message":{"id":%q,"type":"message","role":"assistant","model":%s,"content":[],`+
		`"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d,"output_tokens":1}}}`,
		p.id("msg", 0), quote(p.request.Model), u.Input, u.CacheRead, u.CacheWrite)
	s.event(`{"type":"ping"}`)
	var index int
	block := func(start, kind, member, text string) {
		s.eventf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, start)
		delta := fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{"type":"%s_delta",%q:`, index, kind, member)
		s.halves(delta, text, "}}", kind == "input_json")
		s.eventf(`{"type":"content_block_stop","index":%d}`, index)
		index++
	}
	if p.sealed() {
		block(`{"type":"thinking","thinking":"","signature":""}`, "signature", "signature", p.seal())
	}
	if p.move.Text != "" {
		block(`{"type":"text","text":""}`, "text", "text", p.move.Text)
	}
	for i, call := range p.move.Calls {
		block(fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%s,"input":{}}`, p.id("toolu", i), quote(call.Tool)), "input_json", "partial_json", call.Args)
	}
	s.eventf(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":%d}}`, p.reason("end_turn", "tool_use", "max_tokens", "refusal"), u.Output)
	s.event(`{"type":"message_stop"}`)
}

func (messages) failure(kind, message string) string {
	return fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%s}}`, kind, quote(message))
}

func (m messages) overflow(o overflow) string {
	message := fmt.Sprintf("input length and `max_tokens` exceed context limit: %d + %d > %d", o.prompt, o.limit, o.window)
	if o.prompt > o.window {
		message = fmt.Sprintf("prompt is too long: %d tokens > %d maximum", o.prompt, o.window)
	}
	return m.failure("invalid_request_error", message)
}
