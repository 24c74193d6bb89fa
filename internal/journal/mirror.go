package journal

import (
	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
	"pawl/internal/tree"
)

// A Mirror is told of each commit of a thread, and of the events in it, before
// the writer goes on. If it fails, the writer sees a failed write, so no effect
// follows an intent that the mirror did not take.
type Mirror func(run event.RunID, events []event.Event) error

// Mirror passes this process's commits to m from now on.
func (j *Journal) Mirror(m Mirror) { j.mirror.Store(&m) }

func (j *Journal) tellMirror(run event.RunID, events []event.Event) error {
	if m := j.mirror.Load(); m != nil {
		return (*m)(run, events)
	}
	return nil
}

// OpenTransient is Open for a journal whose mirror is what lasts. It never waits
// for the disk, so it must not be used again after a crash.
func OpenTransient(dir string) (*Journal, error) { return openIn(dir, "OFF") }

// A Row is an event with its idempotency key: all that another journal needs.
type Row struct {
	event.Event
	Key string `json:"key,omitempty"`
}

const selectRows = "SELECT id, topic, sender, at, cause, run, payload, key FROM events "

func (d database) rows(where string, args ...any) (rows []Row, err error) {
	err = d.each(selectRows+where, func(row *sqlite3.Stmt) error {
		rows = append(rows, Row{scan(row), row.ColumnText(7)})
		return nil
	}, args...)
	return rows, err
}

// A Mark is a position in a journal, good for as long as nothing is deleted from
// it. The zero Mark is the start.
type Mark struct {
	event event.ID
	chunk int64
}

// Since returns the events and the blobs that have come after a mark, and the mark
// that follows them. It never returns half of a commit.
func (j *Journal) Since(m Mark) (rows []Row, blobs []tree.Hash, next Mark, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if rows, err = j.db.rows("WHERE id > ? ORDER BY id", m.event); err != nil {
		return nil, nil, m, j.explain(err)
	}
	next = m
	if len(rows) > 0 {
		next.event = rows[len(rows)-1].ID
	}
	err = j.db.each("SELECT rowid, hash FROM chunks WHERE rowid > ? AND n = 0 ORDER BY rowid", func(row *sqlite3.Stmt) error {
		next.chunk, blobs = row.ColumnInt64(0), append(blobs, tree.Hash(row.ColumnRawBlob(1)))
		return nil
	}, m.chunk)
	return rows, blobs, next, j.explain(err)
}

// Restore makes an empty journal into the one that rows came from, with the very
// same IDs, and its run's workspace at a new place.
func (j *Journal) Restore(run Run, rows []Row) error {
	return j.write(func(db database) error {
		for _, row := range rows {
			if err := db.put(&row.Event, row.ID, row.Key); err != nil {
				return err
			}
		}
		return db.exec("INSERT INTO runs (id, workspace, epoch) VALUES (?, ?, 1)", run.ID, run.Workspace)
	})
}

// Admit appends an event that began elsewhere, unless its topic has had its key.
func (j *Journal) Admit(row Row) error {
	if err := j.write(func(db database) error {
		if known, err := db.findByKey(row); known != 0 || err != nil {
			return err
		}
		return db.append(&row.Event, row.Key)
	}); err != nil {
		return err
	}
	return j.tellMirror(row.Correlation, []event.Event{row.Event})
}

// findByKey returns the event that has had row's key in its topic, or zero.
func (d database) findByKey(row Row) (event.ID, error) {
	id, err := d.number("SELECT id FROM events WHERE topic = ? AND key = ? AND key != ''", string(row.Topic), row.Key)
	return event.ID(id), err
}
