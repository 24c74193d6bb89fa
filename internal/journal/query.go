package journal

import (
	"errors"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
)

// A Query selects events. A zero field selects all.
type Query struct {
	Run    event.RunID
	Sender event.Sender
	Topics []event.Filter
	After  event.ID
	Newest bool // first
}

// Reading narrows q to the facts that r knows.
func (q Query) Reading(r event.Reader) Query {
	q.Topics = r.Filters()
	return q
}

func (q Query) selects(topic event.Topic, sender event.Sender) bool {
	return (q.Sender == "" || q.Sender == sender) &&
		(q.Topics == nil || slices.ContainsFunc(q.Topics, func(f event.Filter) bool { return f.Match(topic) }))
}

// Events yields the events that q selects. It holds no lock while the caller
// has one of them.
func (j *Journal) Events(q Query) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		c := cursor{Query: q, before: math.MaxInt64, size: 1}
		for more := true; more; c.size = min(c.size*8, 1024) { // Many callers want only the first.
			page, err := c.page(j)
			for _, e := range page {
				if !yield(e, nil) {
					return
				}
			}
			if more = errors.Is(err, errPageFull); err != nil && !more {
				yield(event.Event{}, err)
			}
		}
	}
}

var errPageFull = errors.New("the page is full")

// A cursor is a query that narrows as its pages are read.
type cursor struct {
	Query
	before event.ID
	size   int // rows to look at for one page
}

func (c *cursor) page(j *Journal) (page []event.Event, err error) {
	sql, args := "SELECT id, topic, sender, at, cause, run, payload FROM events WHERE id > ? AND id < ?", []any{c.After, c.before}
	if c.Run != "" {
		sql, args = sql+" AND run = ?", append(args, c.Run)
	}
	bound := &c.After
	if sql += " ORDER BY id"; c.Newest {
		sql, bound = sql+" DESC", &c.before
	}
	rows := 0
	err = j.read(sql, func(row *sqlite3.Stmt) error {
		*bound = event.ID(row.ColumnInt64(0))
		if topic, sender := event.Topic(row.ColumnText(1)), event.Sender(row.ColumnText(2)); c.selects(topic, sender) {
			page = append(page, event.Event{
				ID: *bound, Topic: topic, Sender: sender, At: time.UnixMicro(row.ColumnInt64(3)).UTC(),
				Cause: event.ID(row.ColumnInt64(4)), Correlation: event.RunID(row.ColumnText(5)), Payload: row.ColumnBlob(6, nil),
			})
		}
		if rows++; rows == c.size {
			return errPageFull
		}
		return nil
	}, args...)
	return page, err
}

// Replay passes each fact that q selects and r knows to apply, in order.
func (j *Journal) Replay(q Query, r event.Reader, apply func(event.Event, event.Fact) error) error {
	for e, err := range j.Events(q.Reading(r)) {
		if err != nil {
			return err
		}
		fact, err := r.Read(e)
		if err != nil {
			return err
		}
		if err := apply(e, fact); err != nil {
			return err
		}
	}
	return nil
}

// Last returns the ID of the newest event.
func (j *Journal) Last() (event.ID, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	last, err := j.db.number("SELECT max(id) FROM events")
	return event.ID(last), j.explain(err)
}
