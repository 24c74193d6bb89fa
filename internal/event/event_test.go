package event

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"
)

type counted struct {
	N int `json:"n"`
}

func (counted) Topic() Topic { return "fact/counted" }

func TestEnvelopeAsPrinted(t *testing.T) {
	e := Event{
		ID: 2, Topic: "fact/counted", Sender: Runtime, At: time.Date(2027, 1, 2, 17, 15, 0, 0, time.UTC),
		Cause: 1, Correlation: "r", Payload: json.RawMessage(`{"n":3}`),
	}
	const want = `{"id":2,"topic":"fact/counted","sender":"pawl","at":"2027-01-02T17:15:00Z","cause":1,"correlation":"r","payload":{"n":3}}`
	if got, err := json.Marshal(e); string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestReaderReadsItsFactsAndNoOthers(t *testing.T) {
	r := Reader{}
	Reads[counted](r)
	if fact, err := r.Read(Event{Topic: "fact/counted", Payload: []byte(`{"n":3,"later":true}`)}); err != nil || fact != (counted{3}) {
		t.Errorf("its own fact gives %v, %v", fact, err)
	}
	if fact, err := r.Read(Event{Topic: "obs/counted", Payload: []byte(`{"n":3}`)}); err != nil || fact != nil {
		t.Errorf("another topic gives %v, %v", fact, err)
	}
	for _, payload := range []string{``, `{"n":`, `{"n":"3"}`} {
		_, err := r.Read(Event{ID: 7, Topic: "fact/counted", Payload: []byte(payload)})
		if err == nil || !strings.HasPrefix(err.Error(), "event 7 (fact/counted) is damaged") {
			t.Errorf("%q gives %v", payload, err)
		}
	}
}

func TestErrorsSayWhereAndWhatToDo(t *testing.T) {
	for want, err := range map[string]error{
		"bad --x":                Usagef("bad %s", "--x"),
		"pawl.toml: unreadable":  &UsageError{File: "pawl.toml", Cause: "unreadable"},
		"pawl.toml:2: unknown":   &UsageError{File: "pawl.toml", Line: 2, Cause: "unknown"},
		"KEY is not set; set it": &BlockedError{Missing: "KEY is not set", Remedy: "set it"},
	} {
		if err.Error() != want {
			t.Errorf("got %q, want %q", err, want)
		}
	}
	if _, ok := errors.AsType[*UsageError](Usagef("bad")); !ok {
		t.Error("Usagef returns no UsageError")
	}
}
