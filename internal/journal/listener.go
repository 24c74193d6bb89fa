package journal

import (
	"context"
	"encoding/json"
	"errors"
	"iter"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
)

// A Listener hears the narration of every process, from its opening on.
type Listener struct {
	db       database
	bell     *bell
	presence *flock.Flock
	heard    int64
}

// Overhear returns a listener, which the caller has to close.
func (j *Journal) Overhear() (*Listener, error) {
	db, bell, err := j.openRing()
	if err != nil {
		return nil, err
	}
	l := &Listener{db: db, bell: bell, presence: j.lock(".audience")}
	l.heard, err = db.number("SELECT max(n) FROM ring")
	if err := errors.Join(err, l.presence.RLock()); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Events yields narration until ctx ends, with a Dropped in each gap.
func (l *Listener) Events(ctx context.Context) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		rung, stop := l.bell.listen()
		defer stop()
		for ctx.Err() == nil {
			events, err := l.unheard()
			for _, e := range events {
				if !yield(e, nil) {
					return
				}
			}
			if err != nil {
				yield(event.Event{}, err)
				return
			}
			select {
			case <-ctx.Done():
			case <-rung:
			}
		}
	}
}

func (l *Listener) unheard() (events []event.Event, err error) {
	err = l.db.each("SELECT n, event FROM ring WHERE n > ? ORDER BY n", func(row *sqlite3.Stmt) error {
		n := row.ColumnInt64(0)
		if gap := (Dropped{n - l.heard - 1}); gap.Events > 0 {
			events = append(events, newEvent("", event.Runtime, event.NewMessage(gap.Topic(), "", gap)))
		}
		var e event.Event
		if err := json.Unmarshal(row.ColumnRawText(1), &e); err != nil {
			return err
		}
		events, l.heard = append(events, e), n
		return nil
	}, l.heard)
	return events, err
}

// Close ends the listening.
func (l *Listener) Close() error {
	return errors.Join(l.presence.Close(), l.bell.file.Close(), l.db.close())
}
