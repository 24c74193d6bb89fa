// Package history answers queries over every event and transcript, for the
// command line, for agents and over HTTP. Each query runs within a scope, and
// nothing in an answer, not even its cursor, tells of an event outside it.
package history

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/policy"
)

// The limits of a query and of a page.
const (
	MaxText      = 1024 // bytes
	MaxFields    = 32
	DefaultLimit = 50
	MaxLimit     = 1000
	maxPageBytes = 4 << 20
)

// A Query selects events. A zero field selects all.
type Query struct {
	Topic  string   `json:"topic,omitempty" jsonschema:"A filter: + is one segment, a final # is the rest"`
	Sender string   `json:"sender,omitempty"`
	Run    string   `json:"run,omitempty"`
	Role   string   `json:"role,omitempty"`
	Since  string   `json:"since,omitempty" jsonschema:"RFC 3339, a date, or an age such as 2h"`
	Until  string   `json:"until,omitempty"`
	Text   string   `json:"text,omitempty" jsonschema:"Words that must all occur"`
	Fields []string `json:"fields,omitempty" jsonschema:"Such as id, topic, at, payload.text"`
	Newest bool     `json:"newest,omitempty" jsonschema:"Newest first"`
	Limit  int      `json:"limit,omitempty"`
	Cursor string   `json:"cursor,omitempty" jsonschema:"From the page before"`
}

// A Page is a part of a query's answer.
type Page struct {
	Events []json.RawMessage `json:"events"`
	Cursor string            `json:"cursor,omitempty"` // empty on the last page
}

// Search returns one page of the events in scope that q selects, each with the
// fields that q chooses. A bad query is an *event.UsageError.
func Search(ctx context.Context, j *journal.Journal, scope Scope, q Query) (Page, error) {
	if q.Limit > MaxLimit {
		return Page{}, event.Usagef("a page has at most %d events; follow its cursor for more", MaxLimit)
	}
	page, limit, bytes, last := Page{Events: []json.RawMessage{}}, cmp.Or(q.Limit, DefaultLimit), 0, event.ID(0)
	q.Limit = min(q.Limit, 0) // Events refuses a negative one.
	for e, err := range Events(ctx, j, scope, q) {
		if err != nil {
			return Page{}, err
		}
		if len(page.Events) == limit || bytes > maxPageBytes {
			page.Cursor = strconv.FormatInt(int64(last), 10)
			break
		}
		row := q.Project(e)
		page.Events, bytes, last = append(page.Events, row), bytes+len(row), e.ID
	}
	return page, nil
}

// Events yields the events in scope that q selects, without pages: up to
// q.Limit of them, or all.
func Events(ctx context.Context, j *journal.Journal, scope Scope, q Query) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		s, err := q.parse(time.Now())
		if err == nil && s.Text != "" {
			err = j.Index(ctx)
		}
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		n := 0
		for e, err := range j.Events(s.Query) {
			if err = cmp.Or(err, ctx.Err()); err != nil {
				yield(event.Event{}, err)
				return
			}
			if s.selects(e) && scope.shows(e) {
				if n++; !yield(e, nil) || n == q.Limit {
					return
				}
			}
		}
	}
}

// A selection is a query that has been checked.
type selection struct {
	journal.Query
	role policy.Role
}

func (s selection) selects(e event.Event) bool {
	return s.role == "" || s.role == policy.RoleOf(e.Sender)
}

func (q Query) parse(now time.Time) (s selection, err error) {
	s.Query = journal.Query{Run: event.RunID(q.Run), Sender: event.Sender(q.Sender), Text: strings.TrimSpace(q.Text), Newest: q.Newest}
	switch {
	case len(q.Text) > MaxText || len(q.Run) > MaxText || len(q.Sender) > MaxText:
		return s, event.Usagef("the text, run and sender of a query are each at most %d bytes", MaxText)
	case q.Limit < 0:
		return s, event.Usagef("the limit cannot be negative")
	}
	if q.Topic != "" {
		filter, err := event.ParseFilter(q.Topic)
		if err != nil {
			return s, err
		}
		s.Topics = []event.Filter{filter}
	}
	if q.Role != "" {
		if s.role, err = policy.ParseRole(q.Role); err != nil {
			return s, err
		}
	}
	if q.Cursor != "" {
		id, err := strconv.ParseInt(q.Cursor, 10, 64)
		if err != nil || id <= 0 {
			return s, event.Usagef("%.70q is no cursor; pass on the one that the page before gave", q.Cursor)
		}
		if s.After = event.ID(id); q.Newest {
			s.After, s.Before = 0, s.After
		}
	}
	if s.Since, err = parseTime(q.Since, now); err != nil {
		return s, err
	}
	if s.Until, err = parseTime(q.Until, now); err != nil {
		return s, err
	}
	return s, checkFields(q.Fields)
}

func parseTime(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, event.Usagef("%.70q is no time; write it like 2027-01-02T17:15:00Z or 2027-01-02, or as an age such as 2h or 7d", text)
}

func checkFields(fields []string) error {
	if len(fields) > MaxFields {
		return event.Usagef("a query chooses at most %d fields", MaxFields)
	}
	envelope := []string{"id", "topic", "sender", "at", "cause", "correlation", "payload"}
	for _, field := range fields {
		if len(field) > event.MaxTopic || !slices.Contains(envelope, field) && !strings.HasPrefix(field, "payload.") {
			return event.Usagef("%.70q is no field; use %s or payload.KEY", field, strings.Join(envelope, ", "))
		}
	}
	return nil
}

// Project returns e as JSON, with only the fields that q chooses, if it chooses
// any. One that e lacks is null.
func (q Query) Project(e event.Event) json.RawMessage {
	whole, _ := json.Marshal(e) // The journal holds only JSON.
	if len(q.Fields) == 0 {
		return whole
	}
	row := map[string]json.RawMessage{}
	for _, field := range q.Fields {
		value := json.RawMessage(whole)
		for key := range strings.SplitSeq(field, ".") {
			var object map[string]json.RawMessage
			_ = json.Unmarshal(value, &object) // What is no object has no keys.
			value = object[key]
		}
		row[field] = value
	}
	chosen, _ := json.Marshal(row)
	return chosen
}

// KeepIndexed spares searches the wait for the index of words, until ctx ends.
func KeepIndexed(ctx context.Context, j *journal.Journal) {
	// A search that comes sooner has this much to index for itself.
	const lag = 5 * time.Second
	for indexed := event.ID(0); ; {
		if last, err := j.Last(); err == nil && last != indexed {
			_, indexed = j.Index(ctx), last // A search reports what is wrong.
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(lag):
		}
	}
}
