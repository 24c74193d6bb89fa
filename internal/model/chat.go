package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// chatWire is Chat Completions, as OpenAI and the many compatible servers speak it.
type chatWire struct {
	images []string // content parts that wait for the turn's last result
	gemini bool
}

func (w *chatWire) open(e *Endpoint, o Opening) string {
	w.gemini = e.provider == "gemini"
	head := `{"model":` + quote(e.id) + `,"stream":true,"stream_options":{"include_usage":true}` + optional(`,"reasoning_effort":`, e.Facts.Effort, "")
	switch { // compatible servers may reject members that they do not know
	case e.isOpenAIChat():
		head += optional(`,"prompt_cache_key":`, cacheKey(o), "")
	case e.provider == "openrouter" && strings.HasPrefix(e.id, "anthropic/"):
		head += cacheMark
	}
	return head + toolsMember(o.Tools, func(t Tool) string { return `{"type":"function","function":{` + t.members("parameters") + `}}` }) +
		`,"messages":[` + optional(`{"role":"system","content":`, o.System, "}")
}

func (e *Endpoint) isOpenAIChat() bool { return e.official && e.provider == "openai-chat" }

func (*chatWire) say(h *history, text string) { h.add(`{"role":"user","content":`, quote(text), "}") }

// A tool message holds only text, and nothing may come between a turn's
// results, so images follow them in a user message.
func (w *chatWire) answer(h *history, r Result, last bool) {
	h.add(`{"role":"tool","tool_call_id":`, quote(r.Call), `,"content":`, quote(r.Text), "}")
	if r.Image != nil {
		w.images = append(w.images, `{"type":"text","text":`+quote("The image from "+r.Call+":")+"}", `{"type":"image_url","image_url":{"url":`+r.Image.dataURL()+"}}")
	}
	if last && w.images != nil {
		h.add(`{"role":"user","content":`, array(w.images), "}")
		w.images = nil
	}
}

func (*chatWire) heard(h *history, entries []gjson.Result) {
	for _, entry := range entries {
		h.add(entry.Raw)
	}
}

func (w *chatWire) spell(text string, calls []Call) []string {
	var spelt []string
	for _, c := range calls {
		o := new(object)
		if w.gemini && spelt == nil { // it demands a signature on a turn's first call, and documents this stand-in
			o.set("extra_content", `{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
		}
		spelt = append(spelt, chatCall(o, new(object), c))
	}
	return chatMessage(new(object), text, spelt)
}

// chatCall encodes c on top of the provider's own members, of the call and of its function.
func chatCall(o, function *object, c Call) string {
	function.set("name", quote(c.Name))
	function.set("arguments", quote(c.replayable()))
	o.set("id", quote(c.ID))
	o.set("type", `"function"`)
	o.set("function", function.String())
	return o.String()
}

// chatMessage encodes an assistant message on top of the provider's own members.
func chatMessage(o *object, text string, calls []string) []string {
	o.set("role", `"assistant"`)
	if calls == nil {
		o.set("content", quote(orElse(text, noReply)))
	} else {
		o.set("content", cmp.Or(optional("", text, ""), "null"))
		o.set("tool_calls", array(calls))
	}
	return []string{o.String()}
}

func (*chatWire) request(h *history, e *Endpoint, l Learnt, limit int) request {
	tail := "]"
	switch {
	case limit == 0:
	case e.isOpenAIChat() || l.CompletionTokens:
		tail += `,"max_completion_tokens":` + strconv.Itoa(limit)
	default:
		tail += `,"max_tokens":` + strconv.Itoa(limit)
	}
	return request{url: e.BaseURL + "/chat/completions", body: [][]byte{h.bytes, []byte(tail + "}")}}
}

func (*chatWire) reader(d *draft) reader { return &chatReader{draft: d} }

type chatReader struct {
	*draft
	message object
	details []*object // OpenRouter's reasoning_details
	pieces  []*chatPiece
	reason  string
	refused bool
}

// A chatPiece is a call that is still arriving.
type chatPiece struct {
	index, id, name  string
	args             growing
	opaque, function object
}

func (r *chatReader) event(chunk gjson.Result) (bool, error) {
	if chunk.Raw == endOfChat {
		return true, nil
	}
	if usage := chunk.Get("usage"); usage.IsObject() {
		r.usage = openAIUsage(usage, "prompt_tokens", "completion_tokens")
		if cost := usage.Get("cost"); cost.Num > 0 && cost.Num < 1e6 {
			r.billed = &Cost{USD: cost.Num}
		}
	}
	choice := chunk.Get("choices.0")
	r.reason = cmp.Or(choice.Get("finish_reason").Str, r.reason)
	if r.reason == "error" {
		return false, streamFailure(choice)
	}
	for key, v := range choice.Get("delta").ForEach {
		switch key := key.Str; {
		case v.Type == gjson.Null:
		case key == "content" && v.IsArray():
			for _, part := range v.ForEach {
				r.write(part.Get("text").Str)
			}
		case key == "content":
			r.write(v.Str)
		case key == "refusal":
			r.write(v.Str)
			r.refused = r.refused || v.Str != ""
		case key == "tool_calls":
			for _, delta := range v.Array() {
				if err := r.piece(delta); err != nil {
					return false, err
				}
			}
		case key == "reasoning_details":
			for _, delta := range v.Array() {
				r.detail(delta)
			}
		case strings.HasPrefix(key, "reasoning") && v.Type == gjson.String:
			r.message.extend(key, v.Str)
		case v.IsObject():
			r.message.set(key, v.Raw)
		}
	}
	return false, nil
}

// detail joins the fragments of one reasoning detail, whose signature covers the whole.
func (r *chatReader) detail(delta gjson.Result) {
	kind, n := delta.Get("type").Str, len(r.details)
	if n == 0 || kind == "reasoning.encrypted" || r.details[n-1].text("type") != kind || r.details[n-1].text("signature") != "" {
		r.details = append(r.details, objectOf(delta))
		return
	}
	for key, v := range delta.ForEach {
		if key.Str == "text" || key.Str == "summary" {
			r.details[n-1].extend(key.Str, v.Str)
		} else if v.Type != gjson.Null {
			r.details[n-1].set(key.Str, v.Raw)
		}
	}
}

// maxCalls bounds the search for the call that a fragment belongs to.
const maxCalls = 512

// piece files one fragment of a call. Servers omit and repeat both indices and
// IDs, so a new call is known by a new index, ID or name, or by starting over
// when the one before it is complete.
func (r *chatReader) piece(delta gjson.Result) error {
	index, id := delta.Get("index").String(), delta.Get("id").Str
	name, args := delta.Get("function.name").Str, delta.Get("function.arguments").String()
	p := &chatPiece{index: index}
	var continued bool
	for _, q := range slices.Backward(r.pieces) {
		if (index == "" || index == q.index) && (id == "" || q.id == "" || id == q.id) {
			restarts := (strings.HasPrefix(args, "{") || id != "" && id != q.id) && q.args.closed()
			if restarts && name == "" && q.args.String() == "{}" { // a placeholder, not a call of its own
				q.args, restarts = growing{}, false
			}
			if continued = q.name == "" || !restarts && (name == "" || name == q.name); continued {
				p = q
			}
			name = cmp.Or(name, q.name)
			break
		}
	}
	if !continued {
		if r.pieces = append(r.pieces, p); len(r.pieces) > maxCalls {
			return errTooLarge
		}
	}
	p.id, p.name = cmp.Or(p.id, id), cmp.Or(p.name, name)
	p.args.add(args)
	p.opaque.merge(delta, "index")
	p.function.merge(delta.Get("function"), "arguments")
	return nil
}

// Either a finish reason or the closing event shows that the reply is whole,
// since some servers send only one of them.
func (r *chatReader) finish(closed bool) ([]string, error) {
	switch r.reason {
	case "stop", "tool_calls", "function_call":
		r.stop = Finished
	case "length":
		r.stop = Cut
	case "content_filter":
		r.stop = Refused
	case "":
		if !closed || slices.ContainsFunc(r.pieces, func(p *chatPiece) bool { return !isObject(p.args.String()) }) {
			return nil, errCutShort
		}
		if r.pieces != nil {
			r.stop = Finished
		}
	}
	if r.refused {
		r.stop = Refused
	}
	var calls, details []string
	for _, p := range r.pieces {
		if c, ok := r.call(p.id, p.name, p.args.String()); ok {
			calls = append(calls, chatCall(&p.opaque, &p.function, c))
		}
	}
	for _, d := range r.details {
		details = append(details, d.String())
	}
	if details != nil {
		r.message.set("reasoning_details", array(details))
	}
	r.thinking.WriteString(cmp.Or(r.message.text("reasoning_content"), r.message.text("reasoning")))
	return chatMessage(&r.message, r.text.String(), calls), nil
}
