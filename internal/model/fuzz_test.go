package model_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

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
