package script_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pawl/internal/model/script"
)

func post(s *script.Server, path, body string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodPost, "/v1/"+path, strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Anthropic-Version", "2026-10-21")
	s.ServeHTTP(w, r)
	return w
}

// heads opens a request on each wire, up to its history.
var heads = map[string]string{
	chat:      `{"model":"m","stream":true,"tools":[{"function":{"name":"bash"}}],"messages":[`,
	messages:  `{"model":"m","stream":true,"max_tokens":9,"tools":[{"name":"bash"}],"messages":[`,
	responses: `{"model":"m","stream":true,"store":false,"tools":[{"name":"bash","strict":false}],"input":[`,
}

const (
	chat      = "chat/completions"
	messages  = "messages"
	responses = "responses"

	user  = `{"role":"user","content":"hi"}`
	reply = `{"role":"assistant","content":"ho"}`
	mark  = `,"cache_control":{"type":"ephemeral"}`
)

func body(wire string, entries ...string) string {
	return heads[wire] + strings.Join(entries, ",") + "]}"
}

func chatCall(step int) string {
	return fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":"c%d","function":{"arguments":"{}"},"extra_content":{"google":{"thought_signature":"seal+%[1]d/=="}}}]}`, step)
}

func chatResult(step int) string {
	return fmt.Sprintf(`{"role":"tool","tool_call_id":"c%d","content":"result %[1]d"}`, step)
}

func blocks(role string, blocks ...string) string {
	return `{"role":"` + role + `","content":[` + strings.Join(blocks, ",") + "]}"
}

func TestRejects(t *testing.T) {
	const (
		use     = `{"type":"tool_use","id":"a","input":{}}`
		result  = `{"type":"tool_result","tool_use_id":"a","content":"x"}`
		text    = `{"type":"text","text":"x"}`
		marked  = `{"type":"text","text":"x"` + mark + "}"
		call    = `{"type":"function_call","call_id":"a","arguments":"{}"}`
		output  = `{"type":"function_call_output","call_id":"a","output":"x"}`
		thought = `{"type":"reasoning","encrypted_content":"x"}`
	)
	changed := func(wire, old, replacement string) []string {
		return []string{strings.Replace(body(wire, user), old, replacement, 1)}
	}
	first := body(chat, user)
	second := body(chat, user, chatCall(0), chatResult(0))
	for _, c := range []struct {
		want, wire string
		bodies     []string // only the last is at fault
	}{
		{"not JSON", chat, []string{first + ","}},
		{"has no script", chat, changed(chat, `"m"`, `"other"`)},
		{"does not stream", chat, changed(chat, "true", "false")},
		{"temperature", chat, changed(chat, "{", `{"temperature":0,`)},
		{"cannot be forced", chat, changed(chat, "{", `{"tool_choice":"required",`)},
		{"bash is not offered", chat, changed(chat, "bash", "read")},
		{"illegal or repeated", chat, changed(chat, "bash", "a.b")},
		{"list of tools is empty", chat, changed(chat, `{"function":{"name":"bash"}}`, "")},
		{"system message is not the first", chat, []string{body(chat, user, `{"role":"system","content":"x"}`, user)}},
		{"does not start with the user", chat, []string{body(chat, reply, user)}},
		{"ends with neither", chat, []string{body(chat, user, reply)}},
		{"has no result", chat, []string{body(chat, user, chatCall(0))}},
		{"has no result", chat, []string{body(chat, user, chatCall(0), user, chatResult(0))}},
		{"has no call", chat, []string{body(chat, user, chatCall(0), chatResult(0), chatResult(0))}},
		{"empty or repeated", chat, []string{first, second, body(chat, user, chatCall(0), chatResult(0), chatCall(0), chatResult(0))}},
		{"history changed", chat, []string{first, second, strings.Replace(second, "result 0", "trimmed", 1)}},
		{"history changed", chat, []string{first, second, body(chat, user, reply, user)}},
		{"tools changed", chat, []string{first, strings.Replace(second, `"bash"`, `"bash","description":"new"`, 1)}},
		{"signed reasoning", chat, []string{first, strings.Replace(second, "seal", "forged", 1)}},
		{"signed reasoning", chat, []string{first, second, body(chat, user, chatCall(0), chatResult(0), reply, user)}},

		{"max_tokens", messages, changed(messages, `"max_tokens":9,`, "")},
		{"one role", messages, []string{body(messages, user, user)}},
		{"blank", messages, changed(messages, "hi", " ")},
		{"has no result", messages, []string{body(messages, user, blocks("assistant", use), blocks("user", text, result))}},
		{"lacks its text", messages, []string{body(messages, user, blocks("assistant", `{"type":"thinking","signature":"s"}`, text), user)}},
		{"ends with thinking", messages, []string{body(messages, user, blocks("assistant", `{"type":"redacted_thinking","data":"s"}`), user)}},
		{"5 cache marks", messages, []string{body(messages, blocks("user", slices.Repeat([]string{marked}, 5)...))}},
		{"signed reasoning", messages, []string{body(messages, user), body(messages, user, blocks("assistant", use), blocks("user", result))}},

		{"store", responses, changed(responses, `"store":false,`, "")},
		{"strict", responses, changed(responses, `,"strict":false`, "")},
		{"item that followed", responses, []string{body(responses, user, thought, user)}},
		{"signed reasoning", responses, []string{body(responses, user), body(responses, user, thought, call, output)}},
	} {
		t.Run(c.want, func(t *testing.T) {
			s := script.New()
			s.Script("m", script.Context{script.Bash("true")})
			var status int
			for _, b := range c.bodies {
				status = post(s, c.wire, b).Code
			}
			if v := s.Violations(); status != http.StatusBadRequest || len(v) != 1 || !strings.Contains(v[0], c.want) {
				t.Errorf("status %d, violations %q", status, v)
			}
		})
	}
}

func TestCacheMarksMayMove(t *testing.T) {
	s := script.New()
	s.Script("m", script.Context{script.Say("ho")})
	plain, marked := blocks("user", `{"type":"text","text":"x"}`), blocks("user", `{"type":"text","text":"x"`+mark+"}")
	post(s, messages, body(messages, marked))
	post(s, messages, body(messages, plain, reply, marked))
	post(s, messages, body(messages, plain, reply, plain, reply, marked))
	if v := s.Violations(); v != nil || s.Started("m") != 1 {
		t.Errorf("%d contexts, violations %q", s.Started("m"), v)
	}
}

func TestChoosesMoves(t *testing.T) {
	s := script.New()
	echo := script.Move{Then: func(r script.Request) script.Move { return script.Say(strings.Repeat(r.Said[0], 2)) }}
	s.Script("m", script.Context{script.Say("aa").After(script.Status(529)), script.Say("bb")}, script.Context{echo})
	other := `{"role":"user","content":"yo"}`
	var sent []string
	for i, c := range []struct {
		history []string
		want    string
		started int
	}{
		{[]string{user}, "scripted 529", 1},
		{[]string{user}, `"a"`, 1},
		{[]string{user, reply, user}, `"b"`, 1},
		{[]string{user, reply, user}, `"b"`, 1}, // resumed after a kill
		{[]string{other}, `"yo"`, 2},
		{[]string{user, reply, user, reply, user}, `"b"`, 2}, // two runs at once
		{[]string{user}, `"hi"`, 3},
	} {
		sent = append(sent, body(chat, c.history...))
		if got := post(s, chat, sent[i]).Body.String(); !strings.Contains(got, c.want) || s.Started("m") != c.started {
			t.Errorf("request %d, in context %d: no %s in %s", i, s.Started("m"), c.want, got)
		}
	}
	var got []string
	for _, r := range s.Requests("") {
		got = append(got, r.Body)
	}
	if !slices.Equal(got, sent) || s.Requests("other") != nil || s.Violations() != nil {
		t.Errorf("recorded %q, violations %q", got, s.Violations())
	}
}

func TestOverflowIsNoViolation(t *testing.T) {
	s := script.New()
	s.Script("m", script.Context{script.Say("ho")})
	s.Window("m", 100)
	long := `{"role":"user","content":"` + strings.Repeat("long", 100) + `"}`
	for i, last := range []string{user, long, user} {
		history := []string{user, reply, user, reply, last}
		if i == 0 {
			history = history[:3]
		}
		w := post(s, chat, body(chat, history...))
		if overflowed := strings.Contains(w.Body.String(), "maximum context length is 100"); overflowed != (last == long) {
			t.Errorf("request %d: %s", i, w.Body)
		}
	}
	if said := s.Requests("m")[1].Said; s.Violations() != nil || !strings.HasPrefix(said[2], "long") {
		t.Errorf("violations %q, said %q", s.Violations(), said)
	}
}

func TestLongContextIsStoredOnce(t *testing.T) {
	const steps = 1000
	s := script.New()
	s.Script("m", script.Context{script.Bash("true")})
	history := heads[chat] + user
	for step := range steps {
		post(s, chat, history+"]}")
		history += "," + chatCall(step) + "," + chatResult(step)
	}
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	if m.HeapAlloc > uint64(30*len(history)) {
		t.Errorf("%d bytes are held for a history of %d", m.HeapAlloc, len(history))
	}
	if last := s.Last("m"); last.Step != steps-1 || len(last.Results) != steps-1 || !strings.HasPrefix(history, strings.TrimSuffix(last.Body, "]}")) || s.Violations() != nil {
		t.Errorf("step %d, %d results, violations %q", last.Step, len(last.Results), s.Violations())
	}
}
