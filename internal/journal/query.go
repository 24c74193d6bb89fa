package journal

import (
	"encoding/json"
	"errors"
	"iter"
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
	Before event.ID
	// An event's time is Since or later, and before Until.
	Since, Until time.Time
	// Text is words that must all occur among the values of the payload.
	Text   string
	Newest bool // first
}

func (q Query) selects(row *sqlite3.Stmt) bool {
	return (q.Sender == "" || string(q.Sender) == string(row.ColumnRawText(2))) &&
		(q.Run == "" || string(q.Run) == string(row.ColumnRawText(5))) &&
		(q.Topics == nil || event.Topic(row.ColumnRawText(1)).In(q.Topics)) &&
		(q.Since.IsZero() || !timeOf(row).Before(q.Since)) &&
		(q.Until.IsZero() || timeOf(row).Before(q.Until))
}

func timeOf(row *sqlite3.Stmt) time.Time { return time.UnixMicro(row.ColumnInt64(3)).UTC() }

const selectEvents = "SELECT id, topic, sender, at, cause, run, payload FROM events "

// scan reads a row that starts with the columns of selectEvents.
func scan(row *sqlite3.Stmt) event.Event {
	return event.Event{
		ID: event.ID(row.ColumnInt64(0)), Topic: event.Topic(row.ColumnText(1)), Sender: event.Sender(row.ColumnText(2)),
		At: timeOf(row), Cause: event.ID(row.ColumnInt64(4)),
		Correlation: event.RunID(row.ColumnText(5)), Payload: row.ColumnBlob(6, nil),
	}
}

// A page ends at either limit, so that no reader keeps a writer waiting.
const (
	pageRows  = 1024
	pageBytes = 4 << 20
)

// Events yields the events that q selects. It holds no lock while the caller
// has one of them.
func (j *Journal) Events(q Query) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		stretches, err := j.stretches(q)
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		c := cursor{Query: q, size: 1}
		for _, s := range stretches {
			c.After, c.Before = s.after, s.before
			if !c.drain(j, yield) {
				return
			}
		}
	}
}

// First returns the first event that q selects, or the zero event.
func (j *Journal) First(q Query) (event.Event, error) {
	for e, err := range j.Events(q) {
		return e, err
	}
	return event.Event{}, nil
}

var errPageFull = errors.New("the page is full")

// A cursor is a query that narrows as its pages are read.
type cursor struct {
	Query
	size    int  // rows to look at for one page
	indexed bool // the index of words has caught up
}

// drain yields all that c selects, and reports whether to go on.
func (c *cursor) drain(j *Journal, yield func(event.Event, error) bool) bool {
	for {
		page, err := c.page(j)
		for _, e := range page {
			if !yield(e, nil) {
				return false
			}
		}
		switch {
		case err == nil:
			return true
		case !errors.Is(err, errPageFull):
			yield(event.Event{}, err)
			return false
		}
		c.size = min(c.size*8, pageRows) // It starts small, since many callers want only the first.
	}
}

// page reads the next page and moves c past it. errPageFull means that more may
// follow.
func (c *cursor) page(j *Journal) (page []event.Event, err error) {
	var found []event.ID
	where, args := "id > ? AND id < ?", []any{c.After, c.Before}
	switch lane := c.lane(); {
	case c.Text != "":
		if found, err = c.findWords(j); err != nil || len(found) == 0 {
			return nil, err
		}
		list, _ := json.Marshal(found) // They are numbers.
		where, args = "id IN (SELECT value FROM json_each(?))", []any{jsonText(list)}
	case c.Run != "":
		where, args = where+" AND run = ? AND run != ''", append(args, c.Run)
	case lane != "":
		where, args = where+" AND lane = ? AND lane != ''", append(args, lane)
	}
	bound, rows, bytes := &c.After, 0, 0
	if c.Newest {
		bound = &c.Before
	}
	err = j.read(selectEvents+"WHERE "+where+" ORDER BY id"+c.order(), func(row *sqlite3.Stmt) error {
		*bound = event.ID(row.ColumnInt64(0))
		if c.selects(row) {
			page = append(page, scan(row))
			bytes += len(page[len(page)-1].Payload)
		}
		rows++
		if rows == c.size || bytes > pageBytes {
			return errPageFull
		}
		return nil
	}, args...)
	if err == nil && len(found) == c.size { // Some of them have been forgotten.
		*bound, err = found[len(found)-1], errPageFull
	}
	return page, err
}

func (q Query) order() string {
	if q.Newest {
		return " DESC"
	}
	return ""
}

// Replay passes each fact that q selects and r knows to apply, in order.
func (j *Journal) Replay(q Query, r event.Reader, apply func(event.Event, event.Fact) error) error {
	q.Topics = r.Filters()
	for e, err := range j.Events(q) {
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
	last, err := j.number("SELECT max(id) FROM events")
	return event.ID(last), err
}
