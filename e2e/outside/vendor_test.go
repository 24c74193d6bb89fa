//go:build linux

package outside

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"pawl/internal/agent"
	"pawl/internal/model/script"
	"pawl/internal/policy"
	kit "pawl/internal/testkit"
)

// A vendor is a scripted model for other people's agents. Unlike the one that
// judges pawl's own requests it takes any request, knows the role by its prompt,
// and calls pawl's tools by the names that each agent gives them. An Unoffered
// call is to a tool of the agent's own.
type vendor struct {
	url string

	mu    sync.Mutex
	moves map[policy.Role][]script.Move
	last  map[policy.Role]script.Request
	deny  bool // it refuses the key
}

func newVendor(w *kit.World) *vendor {
	v := &vendor{last: map[policy.Role]script.Request{}, moves: map[policy.Role][]script.Move{}}
	server := httptest.NewServer(v)
	w.Cleanup(server.Close)
	v.url = server.URL
	return v
}

func (v *vendor) plays(role policy.Role, moves ...script.Move) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.moves[role] = moves
}

func (v *vendor) refuses(deny bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.deny = deny
}

func (v *vendor) saw(role policy.Role) script.Request {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.last[role]
}

func (v *vendor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // The agent has been stopped.
	request := script.Request{Body: string(body), Model: gjson.GetBytes(body, "model").Str}
	var texts []string
	visit(gjson.ParseBytes(body), func(key string, value gjson.Result) {
		switch kind := value.Get("type").Str; {
		case kind == "tool_result", value.Get("role").Str == "tool":
			request.Results = append(request.Results, value.Get("content").String())
		case strings.HasSuffix(kind, "_call_output"):
			request.Results = append(request.Results, value.Get("output").String())
		case key == "tools" && value.IsArray():
			for _, t := range value.Array() {
				request.Tools = append(request.Tools, t.Get("name").Str+t.Get("function.name").Str)
			}
		case value.Type == gjson.String:
			texts = append(texts, value.Str)
		}
	})
	request.Said = []string{strings.Join(texts, "\n")}
	move, denied := v.choose(request)
	if denied {
		http.Error(w, `{"type": "error", "error": {"type": "authentication_error", "message": "the key was revoked"}}`, http.StatusUnauthorized)
		return
	}
	if move.Before != nil {
		move.Before()
	}
	if move.Then != nil {
		move = move.Then(request)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	id := fmt.Sprint("call_", len(request.Results))
	switch {
	case strings.HasSuffix(r.URL.Path, "/messages"):
		messages(w, id, move)
	case strings.HasSuffix(r.URL.Path, "/responses"):
		responses(w, id, move)
	case strings.HasSuffix(r.URL.Path, "/completions"):
		chat(w, id, move)
	default:
		http.NotFound(w, r)
	}
}

func visit(parent gjson.Result, do func(key string, value gjson.Result)) {
	for key, value := range parent.ForEach {
		if do(key.Str, value); value.Type == gjson.JSON {
			visit(value, do)
		}
	}
}

func (v *vendor) choose(r script.Request) (_ script.Move, denied bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for role, moves := range v.moves {
		if strings.Contains(r.Said[0], agent.System(role)) {
			v.last[role] = r
			return moves[min(len(r.Results), len(moves)-1)], v.deny
		}
	}
	return script.Say("No script."), v.deny
}

func quote(s string) []byte {
	quoted, _ := json.Marshal(s) // It is a string.
	return quoted
}

func send(w io.Writer, format string, args ...any) {
	data := fmt.Sprintf(format, args...)
	if name := gjson.Get(data, "type").Str; name != "" {
		fmt.Fprintf(w, "event: %s\n", name)
	}
	fmt.Fprintf(w, "data: %s\n\n", data)
}

func called(prefix string, call script.Call) string {
	if call.Unoffered {
		return call.Tool
	}
	return prefix + call.Tool
}

func messages(w io.Writer, id string, move script.Move) {
	block, delta, stop := `{"type":"text","text":""}`, fmt.Sprintf(`{"type":"text_delta","text":%s}`, quote(move.Text)), "end_turn"
	for _, call := range move.Calls {
		block = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, called("mcp__pawl__", call))
		delta, stop = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quote(call.Args)), "tool_use"
	}
	send(w, `{"type":"message_start","message":{"id":"msg_%s","type":"message","role":"assistant","model":"m","content":[],"usage":{"input_tokens":9,"output_tokens":0}}}`, id)
	send(w, `{"type":"content_block_start","index":0,"content_block":%s}`, block)
	send(w, `{"type":"content_block_delta","index":0,"delta":%s}`, delta)
	send(w, `{"type":"content_block_stop","index":0}`)
	send(w, `{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":9}}`, stop)
	send(w, `{"type":"message_stop"}`)
}

func responses(w io.Writer, id string, move script.Move) {
	item := fmt.Sprintf(`{"type":"message","role":"assistant","id":"msg_%s","content":[{"type":"output_text","text":%s}]}`, id, quote(move.Text))
	for _, call := range move.Calls {
		switch {
		case !call.Unoffered:
			item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"namespace":"mcp__pawl","name":%q,"arguments":%s}`, id, call.Tool, quote(call.Args))
		default:
			item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":%q,"name":%q,"input":%s}`, id, call.Tool, quote(call.Args))
		}
	}
	send(w, `{"type":"response.created","response":{"id":"resp_%s"}}`, id)
	send(w, `{"type":"response.output_item.done","item":%s}`, item)
	send(w, `{"type":"response.completed","response":{"id":"resp_%s","usage":{"input_tokens":9,"output_tokens":9,"total_tokens":18}}}`, id)
}

func chat(w io.Writer, id string, move script.Move) {
	delta, stop := fmt.Sprintf(`"content":%s`, quote(move.Text)), "stop"
	for _, call := range move.Calls {
		delta, stop = fmt.Sprintf(`"tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}]`, id, called("pawl_", call), quote(call.Args)), "tool_calls"
	}
	send(w, `{"id":"c","choices":[{"index":0,"delta":{"role":"assistant",%s}}]}`, delta)
	send(w, `{"id":"c","choices":[{"index":0,"delta":{},"finish_reason":%q}],"usage":{"prompt_tokens":9,"completion_tokens":9}}`, stop)
	send(w, "[DONE]")
}
