package journal

import (
	"cmp"
	"math"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
)

// spanSize is how many IDs make a span.
//
// IDs are not in the order of time: a clock can step back, and an event from
// another machine keeps its own. So each span has its earliest and latest time
// on record, and a query by time passes over those that cannot hold a match. Such
// a query also measures the spans that have filled up, so that no append has to.
// A full span can only lose events, which leaves its times true as bounds.
const spanSize = 1024

// A stretch is the IDs between two others.
type stretch struct{ after, before event.ID }

// stretches returns, in q's order, those that hold all that it selects.
func (j *Journal) stretches(q Query) ([]stretch, error) {
	rest := stretch{q.After, cmp.Or(q.Before, math.MaxInt64)}
	if q.Since.IsZero() && q.Until.IsZero() || q.Run != "" { // A run has an index of its own.
		return []stretch{rest}, nil
	}
	if err := j.measureSpans(); err != nil {
		return nil, err
	}
	since, until := q.Since.UnixMicro(), int64(math.MaxInt64)
	if !q.Until.IsZero() {
		until = q.Until.UnixMicro()
	}
	var kept []stretch
	err := j.read("SELECT last FROM spans WHERE last > ? AND (latest < ? OR earliest > ?) ORDER BY last", func(row *sqlite3.Stmt) error {
		last := event.ID(row.ColumnInt64(0))
		if ahead := (stretch{rest.after, min(last-spanSize+1, rest.before)}); ahead.before-ahead.after > 1 {
			kept = append(kept, ahead)
		}
		rest.after = last
		return nil
	}, rest.after, since, until)
	kept = append(kept, rest)
	if q.Newest {
		slices.Reverse(kept)
	}
	return kept, err
}

// measureSpans records those that have filled up since it was last called. It
// reads them first, so that writers wait only for one short commit.
func (j *Journal) measureSpans() error {
	type span struct {
		last             event.ID
		earliest, latest int64
	}
	var measured, newest event.ID
	err := j.read("SELECT (SELECT max(last) FROM spans), (SELECT max(id) FROM events)", func(row *sqlite3.Stmt) error {
		measured, newest = event.ID(row.ColumnInt64(0)), event.ID(row.ColumnInt64(1))
		return nil
	})
	var spans []span
	for last := measured + spanSize; err == nil && last <= newest; last += spanSize {
		err = j.read("SELECT min(at), max(at) FROM events WHERE id > ? AND id <= ?", func(row *sqlite3.Stmt) error {
			spans = append(spans, span{last, row.ColumnInt64(0), row.ColumnInt64(1)})
			return nil
		}, last-spanSize, last)
	}
	if err != nil || spans == nil {
		return err
	}
	return j.write(func(db database) error {
		for _, s := range spans {
			if err := db.exec("INSERT OR IGNORE INTO spans VALUES (?, ?, ?)", s.last, s.earliest, s.latest); err != nil {
				return err
			}
		}
		return nil
	})
}
