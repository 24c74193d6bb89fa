package model_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode"

	"pawl/internal/event"
	"pawl/internal/model"
	"pawl/internal/model/script"
)

// A canned transport answers every request with one body, and keeps the last request's.
type canned struct {
	body func() io.Reader
	sent []byte
}

func (c *canned) RoundTrip(req *http.Request) (_ *http.Response, err error) {
	c.sent, err = io.ReadAll(req.Body)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(c.body())}, err
}

// Any bytes are either an error or a turn that can be stored and sent back,
// and how they were split into reads does not matter.
func FuzzStream(f *testing.F) {
	wires := []model.Wire{model.Messages, model.Responses, model.Chat}
	for i, wire := range wires {
		busy := calls(2)
		busy.Text = "Twó <calls>."
		for _, move := range []script.Move{busy, script.Say(""), {Calls: busy.Calls, Ending: script.OutputLimit}, {Text: "No", Ending: script.Refusal}} {
			f.Add(uint8(i), recorded(f, wire, move))
		}
	}
	f.Add(uint8(2), "data: "+chatDelta(`"reasoning":"a","reasoning_details":[{"text":"b"},{"text":"c"}],"content":[{"text":"d"}]`)+"\n\ndata: "+fragment("", "read", "{}")+"\n\ndata: [DONE]\n\n")

	f.Fuzz(func(t *testing.T, choice uint8, stream string) {
		transport := new(canned)
		e := resolve(t, providers[wires[int(choice)%len(wires)]]+"/m", "http://model.test", model.Facts{Price: &price})
		start := func() *model.Conversation {
			c := model.NewConversation(e, &http.Client{Transport: transport}, opening)
			c.Say("Go.")
			return c
		}
		once := model.Watch{Retry: func(model.Retry) error { return errors.New("no retry") }}

		transport.body = func() io.Reader { return iotest.OneByteReader(strings.NewReader(stream)) }
		slow, slowErr := start().Next(t.Context(), once)
		transport.body = func() io.Reader { return strings.NewReader(stream) }
		turn, err := start().Next(t.Context(), once)
		equal(t, "failed when read by the byte", slowErr != nil, err != nil)
		if err != nil {
			equal(t, "an error comes with no turn", reflect.ValueOf(turn).IsZero(), true)
			return
		}
		equal(t, "text", slow.Text, turn.Text)
		equal(t, "calls", len(slow.Calls), len(turn.Calls))
		equal(t, "has calls", len(turn.Calls) > 0, turn.Stop == model.Called)
		if u := turn.Usage; min(u.Input, u.CacheRead, u.CacheWrite, u.Output) < 0 || turn.Cost.USD <= 0 {
			t.Errorf("usage %+v costs %v", u, turn.Cost)
		}
		ids := map[string]bool{"": true}
		for _, call := range turn.Calls {
			equal(t, "ID is empty or repeated", ids[call.ID], false)
			ids[call.ID] = true
		}

		var replays [2]string
		for i, turn := range []model.Turn{turn, roundTrip(t, turn)} {
			c := start()
			carryOn(c, turn)
			_, _ = c.Next(t.Context(), once) // only the request matters
			replays[i] = string(transport.sent)
		}
		equal(t, "replay after a resume", replays[1], replays[0])
		if !json.Valid(transport.sent) {
			t.Errorf("the replay is not JSON: %s", transport.sent)
		}
	})
}

// Any complaint ends in an overflow, a block or a wait of at most a minute, and
// is told in one printable line without the key.
func FuzzFailure(f *testing.F) {
	f.Add(uint8(0), "", `{"error": {"message": "prompt is too long: 9000 tokens > 8192 maximum"}}`)
	f.Add(uint8(0), "", `{"error": {"type": "exceed_context_size_error", "n_ctx": 99999999999, "n_prompt_tokens": 0}}`)
	f.Add(uint8(0), "", `{"message": "max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens"}`)
	f.Add(uint8(1), "", "<html>\x1b[2J"+key)
	f.Add(uint8(29), "1e300", `[{"error": {"details": [{"retryDelay": "7s"}]}}]`)
	f.Add(uint8(103), "Mon, 02 Jan 2006 15:04:05 GMT", "")
	f.Fuzz(func(t *testing.T, above400 uint8, retryAfter, body string) {
		server := recorder{document(http.StatusBadRequest+int(above400), body, "Retry-After", retryAfter), httptest.NewRecorder()}
		c := model.NewConversation(resolve(t, "openai/m", "http://model.test", model.Facts{MaxOutput: 32_000}), &http.Client{Transport: server}, opening)
		c.Say("Go.")
		var retry model.Retry
		errRetry := errors.New("it would retry")
		_, err := c.Next(t.Context(), model.Watch{Retry: func(r model.Retry) error {
			retry = r
			return errRetry
		}})
		told := retry.Cause
		if blocked, ok := errors.AsType[*event.BlockedError](err); ok {
			told = blocked.Missing
		} else if errors.Is(err, model.ErrOverflow) {
			told = err.Error()
		} else if !errors.Is(err, errRetry) {
			t.Fatalf("the error is %v", err)
		}
		if told == "" || len(told) > 1000 || strings.Contains(told, key) || strings.ContainsFunc(told, unicode.IsControl) {
			t.Errorf("it is told as %q", told)
		}
		if retry.Wait < 0 || retry.Wait > time.Minute || c.Window() <= 0 {
			t.Errorf("the wait is %v, and the window %d", retry.Wait, c.Window())
		}
	})
}
