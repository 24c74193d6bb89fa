package history_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"pawl/internal/event"
	"pawl/internal/history"
	"pawl/internal/journal/journaltest"
	"pawl/internal/policy"
)

func FuzzQuery(f *testing.F) {
	f.Add("fact/+/#", "fixer/1", "r", "fixer", "2001-02-03", "plan", "id,payload.text", "", false)
	f.Add("", "", "", "", "1000h", `"plan" OR * NEAR(`, "payload..", "6", true)
	f.Add("#", "", "", "reviewer", "2001-02-03T04:05:06+07:00", "", "", "1", false)
	f.Add("", "", "", "", "", "plan", "", "", true)
	j := past(f)
	f.Fuzz(func(t *testing.T, topic, sender, run, role, since, text, fields, cursor string, newest bool) {
		q := history.Query{Topic: topic, Sender: sender, Run: run, Role: role, Since: since, Text: text, Cursor: cursor, Newest: newest}
		if fields != "" {
			q.Fields = strings.Split(fields, ",")
		}
		page, err := history.Search(t.Context(), j, history.Everything(), q)
		if errors.As(err, new(*event.UsageError)) {
			return
		}
		journaltest.Check(t, err)
		if slices.ContainsFunc(page.Events, func(row json.RawMessage) bool { return !json.Valid(row) }) {
			t.Errorf("got %s", page.Events)
		}
		if age := !strings.Contains(since, "-"); age && !strings.HasSuffix(since, "h") || age && strings.Contains(since, ".") {
			q.Since = "" // A short age selects less from one moment to the next.
		}
		q.Fields = nil
		for e, err := range history.Events(t.Context(), j, history.Everything(), q) {
			journaltest.Check(t, err)
			if topic != "" && !event.Filter(topic).Match(e.Topic) || sender != "" && string(e.Sender) != sender || run != "" && string(e.Correlation) != run {
				t.Errorf("it selects %+v", e)
			}
		}
		whole := pages(t, j, history.Everything(), q)
		if q.Limit = 1; strings.ReplaceAll(pages(t, j, history.Everything(), q), "|", "") != whole {
			t.Errorf("its pages do not add up to %s", whole)
		}
		// Only the second and the third event are the reviewer's to see.
		seen := strings.ReplaceAll(pages(t, j, history.Within("r", policy.Reviewer, nil), q), "|", "")
		if want := strings.NewReplacer("1", "", "4", "", "5", "", "6", "").Replace(whole); seen != want {
			t.Errorf("a reviewer sees %q of %q", seen, whole)
		}
	})
}
