package history_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pawl/internal/event"
	"pawl/internal/history"
	"pawl/internal/journal"
	"pawl/internal/journal/journaltest"
	"pawl/internal/policy"
)

func past(t testing.TB) *journal.Journal {
	j := journaltest.Open(t, t.TempDir())
	for _, row := range []string{
		1: "r implementer/2 fact/agent/heard cunning plan",
		2: "r reviewer/1 fact/agent/heard sound plan",
		3: "r pawl fact/check/receipt passed",
		4: "s fixer/1 fact/agent/heard other plan",
		5: " human in/human/owner reactor pressure",
		6: "r fixer/1 fact/agent/said last plan",
	}[1:] {
		f := strings.SplitN(row, " ", 4)
		journaltest.Must(j.Thread(event.RunID(f[0]), event.Sender(f[1])).Send(event.NewMessage(event.Topic(f[2]), "", map[string]string{"text": f[3]})))
	}
	return j
}

// pages returns the IDs that q selects, with a bar after each cursor.
func pages(t *testing.T, j *journal.Journal, scope history.Scope, q history.Query) (ids string) {
	for {
		page := journaltest.Must(history.Search(t.Context(), j, scope, q))
		for _, row := range page.Events {
			var e event.Event
			journaltest.Check(t, json.Unmarshal(row, &e))
			ids += fmt.Sprint(e.ID)
		}
		if q.Cursor = page.Cursor; q.Cursor == "" {
			return ids
		}
		ids += "|"
	}
}

func TestQueries(t *testing.T) {
	j := past(t)
	third := journaltest.On(j, "#")[2].At.Format(time.RFC3339Nano)
	for want, q := range map[string]history.Query{
		"123456":   {Since: "1h"},
		"":         {Until: "2001-02-03"},
		"3456":     {Since: third},
		"654321":   {Since: "7d", Newest: true},
		"12":       {Until: third},
		"124":      {Topic: "+/agent/heard"},
		"3":        {Sender: "pawl"},
		"46":       {Role: "fixer"},
		"126":      {Run: "r", Text: "plan"},
		"5":        {Topic: "in/human/#", Text: "reactor"},
		"12|34|56": {Limit: 2},
		"642|1":    {Text: "plan", Newest: true, Limit: 3},
	} {
		if got := pages(t, j, history.Everything(), q); got != want {
			t.Errorf("%+v: got %s, want %s", q, got, want)
		}
	}
}

func TestAScopeConfinesEveryQuery(t *testing.T) {
	j := past(t)
	subscribe := func(filter string) policy.Grants { return policy.Grants{{Kind: policy.Subscribe, Value: filter}} }
	for _, c := range []struct {
		scope      history.Scope
		all, plans string
	}{
		{history.Scope{}, "", ""},
		{history.Within("r", policy.Fixer, nil), "1236", "1|2|6"},
		{history.Within("s", policy.Agent, subscribe("in/#")), "45", "4"},
		{history.Within("r", policy.Reviewer, nil), "23", "2"},
		{history.Within("r", policy.Reviewer, subscribe("#")), "235", "2"},
	} {
		all, plans := pages(t, j, c.scope, history.Query{}), pages(t, j, c.scope, history.Query{Text: "plan", Limit: 1})
		if all != c.all || plans != c.plans {
			t.Errorf("%+v: got %s and %s", c.scope, all, plans)
		}
	}
}

func TestBadQueriesAreRefused(t *testing.T) {
	j := past(t)
	for _, q := range []history.Query{
		{Topic: "in/#/a"}, {Role: "boss"}, {Since: "yesterday"}, {Until: "-1h"}, {Until: "-1d"}, {Cursor: "x"}, {Limit: -1}, {Limit: 1001},
		{Fields: []string{"colour"}}, {Fields: make([]string, 33)}, {Text: strings.Repeat("a ", 1000)},
	} {
		if _, err := history.Search(t.Context(), j, history.Everything(), q); !errors.As(err, new(*event.UsageError)) {
			t.Errorf("%.100v: got %v", q, err)
		}
	}
}

func TestHTTPNeedsTheTokenALoopbackHostAndNoOtherOrigin(t *testing.T) {
	state := t.TempDir()
	token := journaltest.Must(history.Token(state))
	if info := journaltest.Must(os.Stat(filepath.Join(state, history.TokenFile))); info.Mode() != 0o600 || journaltest.Must(history.Token(state)) != token {
		t.Errorf("the token has mode %v, or changed", info.Mode())
	}
	handler := history.Handler(past(t), token)
	const query = `{"text": "reactor", "fields": ["id", "payload.text", "payload.text.no"]}`
	for _, c := range []struct {
		method, host, origin, token, body string
		want                              int
	}{
		{"POST", "127.0.0.1:8", "", token, query, http.StatusOK},
		{"POST", "[::1]:8", "", token, query, http.StatusOK},
		{"POST", "localhost:8", "http://localhost:8", token, query, http.StatusOK},
		{"POST", "localhost:8", "", "", query, http.StatusUnauthorized},
		{"POST", "localhost:8", "", token + "x", query, http.StatusUnauthorized},
		{"POST", "localhost.example:8", "", token, query, http.StatusForbidden},
		{"POST", "localhost:8", "http://localhost:9", token, query, http.StatusForbidden},
		{"POST", "localhost:8", "null", token, query, http.StatusForbidden},
		{"GET", "localhost:8", "", token, "", http.StatusMethodNotAllowed},
		{"POST", "localhost:8", "", token, `{"txet": "a"}`, http.StatusBadRequest},
		{"POST", "localhost:8", "", token, `{"role": "boss"}`, http.StatusBadRequest},
		{"POST", "localhost:8", "", token, strings.Repeat(" ", 1<<20), http.StatusBadRequest},
	} {
		r, w := httptest.NewRequest(c.method, "http://"+c.host+"/query", strings.NewReader(c.body)), httptest.NewRecorder()
		r.Header.Set("Origin", c.origin)
		r.Header.Set("Authorization", "Bearer "+c.token)
		handler.ServeHTTP(w, r)
		answered := w.Body.String() == `{"events":[{"id":5,"payload.text":"reactor pressure","payload.text.no":null}]}`+"\n"
		if w.Code != c.want || answered != (c.want == http.StatusOK) {
			t.Errorf("%.60v: got %d, %s", c, w.Code, w.Body)
		}
	}
}

func BenchmarkTextInAMillion(b *testing.B) {
	j := journaltest.Open(b, b.TempDir())
	journaltest.Fill(j.Thread("", "a"), 1_000_000, func(i int) event.Message {
		topic := event.Topic("in/usual")
		if i%100_000 == 99_999 {
			topic = "in/rare"
		}
		return event.NewMessage(topic, "", map[string]string{"text": fmt.Sprintf("the build of part%d failed at step%d", i%1009, i%997)})
	})
	began := time.Now()
	journaltest.Check(b, j.Index(b.Context()))
	b.Log("indexed in", time.Since(began))
	for name, q := range map[string]history.Query{
		"two rare words":              {Text: "part7 step9"},
		"a common word":               {Text: "failed", Newest: true},
		"a common word, a rare topic": {Text: "failed", Topic: "in/rare"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if len(journaltest.Must(history.Search(b.Context(), j, history.Everything(), q)).Events) == 0 {
					b.Fatal("it found nothing")
				}
			}
		})
	}
}
