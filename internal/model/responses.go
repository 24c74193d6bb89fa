package model

import (
	"cmp"
	"strconv"

	"github.com/tidwall/gjson"
)

// responsesWire is OpenAI's Responses, with nothing stored on the server.
type responsesWire struct{}

func (responsesWire) open(e *Endpoint, o Opening) string {
	return `{"model":` + quote(e.id) + `,"stream":true,"store":false,"include":["reasoning.encrypted_content"]` +
		optional(`,"reasoning":{"effort":`, e.Facts.Effort, "}") + optional(`,"prompt_cache_key":`, cacheKey(o), "") + optional(`,"instructions":`, o.System, "") +
		toolsMember(o.Tools, func(t Tool) string { return `{"type":"function",` + t.members("parameters") + `,"strict":false}` }) + `,"input":[`
}

// cacheKey fits the opening's key into OpenAI's 64 characters.
func cacheKey(o Opening) string {
	key := valid(o.CacheKey)
	if len(key) <= 64 {
		return key
	}
	return digest(key)
}

func (responsesWire) say(h *history, text string) {
	h.add(`{"type":"message","role":"user","content":`, quote(text), "}")
}

func (responsesWire) answer(h *history, r Result, _ bool) {
	output := quote(r.Text)
	if r.Image != nil {
		output = `[{"type":"input_text","text":` + output + `},{"type":"input_image","image_url":` + r.Image.dataURL() + "}]"
	}
	h.add(`{"type":"function_call_output","call_id":`, quote(r.Call), `,"output":`, output, "}")
}

func (responsesWire) heard(h *history, entries []gjson.Result) {
	for _, entry := range entries {
		h.add(entry.Raw)
	}
}

func (responsesWire) spell(text string, calls []Call) (items []string) {
	if !blank(text) {
		items = append(items, `{"type":"message","role":"assistant","content":`+quote(text)+"}")
	}
	for _, c := range calls {
		items = append(items, responsesCall(new(object), c))
	}
	return items
}

// responsesCall encodes c on top of the provider's own members.
func responsesCall(o *object, c Call) string {
	o.set("type", `"function_call"`)
	o.set("call_id", quote(c.ID))
	o.set("name", quote(c.Name))
	o.set("arguments", quote(c.replayable()))
	return o.String()
}

func (responsesWire) request(h *history, e *Endpoint, _ Learnt, limit int) request {
	tail := "]"
	if limit > 0 {
		tail += `,"max_output_tokens":` + strconv.Itoa(limit)
	}
	return request{url: e.BaseURL + "/responses", body: [][]byte{h.bytes, []byte(tail + "}")}}
}

func (responsesWire) reader(d *draft) reader { return &responsesReader{draft: d} }

type responsesReader struct {
	*draft
	items []gjson.Result
}

func (r *responsesReader) event(e gjson.Result) (bool, error) {
	switch e.Get("type").Str {
	case "response.output_text.delta", "response.refusal.delta":
		r.write(e.Get("delta").Str)
	case "response.output_item.done": // the item in .added may hold only part of its encrypted content
		r.items = append(r.items, e.Get("item"))
	case "response.failed":
		return false, streamFailure(e.Get("response.error"))
	case "response.completed", "response.incomplete":
		response := e.Get("response")
		switch reason := response.Get("incomplete_details.reason").Str; {
		case reason == "max_output_tokens":
			r.stop = Cut
		case reason == "content_filter":
			r.stop = Refused
		case e.Get("type").Str == "response.completed":
			r.stop = Finished
		}
		r.usage = openAIUsage(response.Get("usage"), "input_tokens", "output_tokens")
		if output := response.Get("output").Array(); len(output) > len(r.items) { // some servers announce only some items
			r.items = output
		}
		return true, nil
	}
	return false, nil
}

func (r *responsesReader) finish(closed bool) (items []string, err error) {
	if !closed {
		return nil, errCutShort
	}
	streamed := r.text.Len() > 0
	var reasoning []string // rejected on replay without the item that followed it
	for _, item := range r.items {
		raw := item.Raw
		switch item.Get("type").Str {
		case "":
			continue
		case "reasoning":
			for _, part := range append(item.Get("summary").Array(), item.Get("content").Array()...) {
				r.thinking.WriteString(part.Get("text").Str)
			}
			reasoning = append(reasoning, raw)
			continue
		case "function_call":
			c, ok := r.call(item.Get("call_id").Str, item.Get("name").Str, item.Get("arguments").String())
			if !ok {
				reasoning = nil
				continue
			}
			raw = responsesCall(objectOf(item), c)
		case "message":
			for _, part := range item.Get("content").Array() {
				if part.Get("type").Str == "refusal" && r.stop == Finished {
					r.stop = Refused
				}
				if !streamed {
					r.write(cmp.Or(part.Get("text").Str, part.Get("refusal").Str))
				}
			}
		}
		items, reasoning = append(append(items, reasoning...), raw), nil
	}
	return items, nil
}
