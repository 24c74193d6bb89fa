package script

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

const maxCallID = 64

// responses is OpenAI's Responses, on a server that stores nothing.
type responses struct{}

func (responses) history() string { return "input" }

func (responses) settings(_ http.Header, request gjson.Result) (s settings, err error) {
	s = settings{request.Get("instructions").Str, stringsOf(request.Get("tools.#.name")), int(request.Get("max_output_tokens").Int())}
	switch {
	case request.Get("store").Type != gjson.False:
		err = errors.New("store is not false")
	case len(request.Get("tools.#.strict").Array()) != len(s.tools):
		err = errors.New("a tool leaves strict to the server")
	}
	return s, err
}

func (responses) parts(item gjson.Result) ([]part, error) {
	p := part{raw: item.Raw, id: item.Get("call_id").Str}
	switch cmp.Or(item.Get("role").Str, item.Get("type").Str) {
	case "user":
		p.kind = said
		p.text, p.images = content(item.Get("content"))
	case "assistant":
		p.kind = spoke
		p.text, _ = content(item.Get("content"))
	case "reasoning":
		p.kind, p.seal, p.leads = thought, item.Get("encrypted_content").Str, true
	case "function_call":
		p.kind, p.text = called, item.Get("arguments").Str
	case "function_call_output":
		p.kind = answered
		p.text, p.images = content(item.Get("output"))
	default:
		return nil, fmt.Errorf("the item %.200s is of no known type", item.Raw)
	}
	switch {
	case p.kind == thought && p.seal == "":
		return nil, errors.New("a reasoning item has no encrypted content, and none is stored")
	case len(p.id) > maxCallID:
		return nil, errors.New("a call's ID is too long")
	}
	return []part{p}, nil
}

func (responses) stream(s *stream, p *play) {
	response := fmt.Sprintf(`"response":{"id":%q,"object":"response","model":%s,`, p.id("resp", 0), quote(p.request.Model))
	s.event(`{"type":"response.created",` + response + `"status":"in_progress","output":[]}}`)
	var output []string
	item := func(head, empty, full, kind, text string) {
		s.eventf(`{"type":"response.output_item.added","output_index":%d,"item":{%s%s}}`, len(output), head, empty)
		s.halves(fmt.Sprintf(`{"type":"response.%s.delta","output_index":%d,"delta":`, kind, len(output)), text, "}", kind == "function_call_arguments")
		s.eventf(`{"type":"response.output_item.done","output_index":%d,"item":{%s%s}}`, len(output), head, full)
		output = append(output, "{"+head+full+"}")
	}
	if p.sealed() {
		head := fmt.Sprintf(`"type":"reasoning","id":%q,"summary":[],"encrypted_content":`, p.id("rs", 0))
		item(head, `"partial"`, quote(p.seal()), "reasoning_summary_text", "")
	}
	if text := p.move.Text; text != "" {
		head := fmt.Sprintf(`"type":"message","id":%q,"role":"assistant","phase":%q,"content":`, p.id("msg", 0), p.reason("final_answer", "commentary", "commentary", "commentary"))
		item(head, "[]", `[{"type":"output_text","text":`+quote(text)+`,"annotations":[]}]`, "output_text", text)
	}
	for i, call := range p.move.Calls {
		head := fmt.Sprintf(`"type":"function_call","id":%q,"call_id":%q,"name":%s,"arguments":`, p.id("fc", i), p.id("call", i), quote(call.Tool))
		item(head, `""`, quote(call.Args), "function_call_arguments", call.Args)
	}
	status, details := "completed", "null"
	if reason := p.reason("", "", "max_output_tokens", "content_filter"); reason != "" {
		status, details = "incomplete", fmt.Sprintf(`{"reason":%q}`, reason)
	}
	s.eventf(`{"type":"response.%s",%s"status":%[1]q,"incomplete_details":%[3]s,"output":[%s],"usage":%s}}`,
		status, response, details, strings.Join(output, ","), openAIUsage(p.move.Usage, "input_tokens", "output_tokens"))
}

func (responses) failure(kind, message string) string { return messages{}.failure(kind, message) }

// OpenAI names neither size on this wire.
func (responses) overflow(overflow) string {
	return openAIOverflow("Your input exceeds the context window of this model.")
}
