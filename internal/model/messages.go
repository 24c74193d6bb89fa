package model

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	cacheMark = `,"cache_control":{"type":"ephemeral"}`
	lookBack  = 20 // how many blocks a cache mark searches for an earlier prefix
)

// messagesWire is Anthropic's Messages. The last message stays open, so that
// blocks of one role merge into it.
type messagesWire struct {
	role   string // of the open message
	cached int    // where the last block of the last answered request ends
	since  int    // how many blocks came after that one
}

// The mark at the top level follows the end of the history by itself. The one
// on the system prompt lets fresh contexts share it and the tools.
func (*messagesWire) open(e *Endpoint, o Opening) string {
	var eager string
	if e.official { // or a long argument is held back until it is whole, which looks like a stall
		eager = `,"eager_input_streaming":true`
	}
	return `{"model":` + quote(e.id) + `,"stream":true` + cacheMark + optional(`,"output_config":{"effort":`, e.Facts.Effort, "}") +
		toolsMember(o.Tools, func(t Tool) string { return "{" + t.members("input_schema") + eager + "}" }) +
		optional(`,"system":[{"type":"text","text":`, o.System, cacheMark+"}]") + `,"messages":[`
}

func (w *messagesWire) block(h *history, role string, parts ...string) {
	if w.role != role {
		if w.role != "" {
			h.write("]}")
		}
		h.add(`{"role":"`, role, `","content":[`)
		w.role = role
	}
	h.add(parts...)
	w.since++
}

func textBlock(text string) string { return `{"type":"text","text":` + quote(text) + "}" }

func (w *messagesWire) say(h *history, text string) { w.block(h, "user", textBlock(text)) }

func (w *messagesWire) answer(h *history, r Result, _ bool) {
	content := textBlock(r.Text)
	if r.Image != nil {
		content += `,{"type":"image","source":{"type":"base64","media_type":` + quote(r.Image.MediaType) + `,"data":"` + r.Image.base64() + `"}}`
	}
	w.block(h, "user", `{"type":"tool_result","tool_use_id":`, quote(r.Call), `,"is_error":`, strconv.FormatBool(r.Failed), `,"content":[`, content, "]}")
}

func (w *messagesWire) heard(h *history, entries []gjson.Result) {
	if w.role == "user" {
		w.cached, w.since = len(h.bytes), 0
	}
	for _, entry := range entries {
		w.block(h, "assistant", entry.Raw)
	}
}

func (*messagesWire) spell(text string, calls []Call) (blocks []string) {
	if !blank(text) {
		blocks = append(blocks, textBlock(text))
	}
	for _, c := range calls {
		blocks = append(blocks, toolUse(new(object), c))
	}
	return blocks
}

// toolUse encodes c on top of the provider's own members.
func toolUse(o *object, c Call) string {
	o.set("type", `"tool_use"`)
	o.set("id", quote(c.ID))
	o.set("name", quote(c.Name))
	o.set("input", c.replayable())
	return o.String()
}

func (w *messagesWire) request(h *history, e *Endpoint, l Learnt, limit int) request {
	r := request{
		url:    strings.TrimSuffix(e.BaseURL, "/v1") + "/v1/messages",
		header: http.Header{},
		body:   [][]byte{h.bytes},
	}
	if w.cached > 0 && w.since >= lookBack {
		brace := w.cached - 1
		r.body = [][]byte{h.bytes[:brace], []byte(cacheMark), h.bytes[brace:]}
	}
	tail := `],"max_tokens":` + strconv.Itoa(limit)
	if w.role != "" {
		tail = "]}" + tail
	}
	// These models narrate their work in thinking blocks, which are empty unless displayed.
	const thinking = `,"thinking":{"type":"adaptive","display":"summarized"`
	if l.DropThinking {
		tail += thinking + `,"block_binding":{"prefix_mismatch_behavior":"drop_block"}}`
		r.header.Set("Anthropic-Beta", "thinking-binding-controls-2026-08-01")
	} else if e.adaptive {
		tail += thinking + "}"
	}
	r.body = append(r.body, []byte(tail+"}"))
	return r
}

func (*messagesWire) reader(d *draft) reader {
	return &messagesReader{draft: d, open: map[int64]*messagesBlock{}}
}

type messagesReader struct {
	*draft
	blocks      []*messagesBlock
	open        map[int64]*messagesBlock
	explanation string // of a refusal
}

type messagesBlock struct {
	*object
	initial string // a call's input, where it came whole
	input   strings.Builder
}

func (r *messagesReader) event(e gjson.Result) (bool, error) {
	switch e.Get("type").Str {
	case "message_start":
		r.tally(e.Get("message.usage"))
	case "content_block_start":
		start := e.Get("content_block")
		b := &messagesBlock{object: objectOf(start), initial: start.Get("input").Raw}
		r.blocks, r.open[e.Get("index").Int()] = append(r.blocks, b), b
		r.write(b.text("text"))
	case "content_block_delta":
		b := r.open[e.Get("index").Int()]
		if b == nil {
			return false, errGarbled
		}
		r.delta(b, e.Get("delta"))
	case "message_delta":
		r.tally(e.Get("usage"))
		r.explanation = e.Get("delta.stop_details.explanation").Str
		switch e.Get("delta.stop_reason").Str {
		case "end_turn", "stop_sequence", "tool_use":
			r.stop = Finished
		case "max_tokens", "model_context_window_exceeded":
			r.stop = Cut
		case "pause_turn":
			r.stop = Paused
		case "refusal":
			r.stop = Refused
		}
	case "message_stop":
		return true, nil
	}
	return false, nil
}

func (r *messagesReader) delta(b *messagesBlock, delta gjson.Result) {
	switch kind := delta.Get("type").Str; kind {
	case "input_json_delta":
		b.input.WriteString(delta.Get("partial_json").Str)
	case "text_delta", "thinking_delta", "signature_delta":
		key := strings.TrimSuffix(kind, "_delta")
		more := delta.Get(key).Str
		if b.extend(key, more); key == "text" {
			r.write(more)
		}
	}
}

// tally takes cumulative counts, any of which may be absent.
func (r *messagesReader) tally(usage gjson.Result) {
	u := &r.usage
	u.Input = cmp.Or(count(usage, "input_tokens"), u.Input)
	u.CacheRead = cmp.Or(count(usage, "cache_read_input_tokens"), u.CacheRead)
	u.CacheWrite = cmp.Or(count(usage, "cache_creation_input_tokens"), u.CacheWrite)
	u.Output = cmp.Or(count(usage, "output_tokens"), u.Output)
}

func (r *messagesReader) finish(closed bool) (blocks []string, err error) {
	if !closed {
		return nil, errCutShort
	}
	if r.stop == Refused { // its partial output must be discarded
		r.text.Reset()
		r.text.WriteString(r.explanation)
		return nil, nil
	}
	var thinkingLast bool
	for _, b := range r.blocks {
		kind := b.text("type")
		r.thinking.WriteString(b.text("thinking"))
		switch {
		case kind == "tool_use":
			c, ok := r.call(b.text("id"), b.text("name"), cmp.Or(b.input.String(), b.initial))
			if !ok {
				continue
			}
			blocks = append(blocks, toolUse(b.object, c))
		case kind == "", kind == "text" && blank(b.text("text")), kind == "thinking" && r.stop == Cut && b.text("signature") == "":
			continue // rejected on replay
		default:
			blocks = append(blocks, b.String())
		}
		thinkingLast = strings.HasSuffix(kind, "thinking")
	}
	if thinkingLast { // a message may not end that way
		blocks = append(blocks, textBlock(noReply))
	}
	return blocks, nil
}
