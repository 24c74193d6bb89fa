package journal

import (
	"cmp"
	"errors"

	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
)

// ErrImported means that another process has moved a remote on meanwhile.
var ErrImported = errors.New("another process has imported this part of the run")

// A Remote is a run that another machine drives, and this journal has a copy of.
type Remote struct {
	Run
	Address string
	// Live means that it is at work or waits for a worker. It then counts as claimed.
	Live bool
	// Place is how far the copy goes, in the importer's own terms.
	Place string
}

// Subscribe creates the copy of a remote run, whose first fact is first. If the
// journal has a run of that name, it fails with ErrImported.
func (j *Journal) Subscribe(r Remote, first event.Event) error {
	return j.write(func(db database) error {
		if err := db.exec("INSERT OR IGNORE INTO runs (id, workspace, epoch) VALUES (?, ?, 1)", r.ID, r.Workspace); err != nil {
			return err
		}
		if db.conn.Changes() == 0 {
			return ErrImported
		}
		if err := db.exec("INSERT INTO remotes VALUES (?, ?, ?, ?)", r.ID, r.Address, sqlBool(r.Live), r.Place); err != nil {
			return err
		}
		return db.append(&first, "")
	})
}

func sqlBool(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// Remotes lists the remote runs, oldest first.
func (j *Journal) Remotes() ([]Remote, error) { return j.remotes("ORDER BY seq") }

// Remote returns a run as a remote, which has no Address if the run is local.
func (j *Journal) Remote(run event.RunID) (Remote, error) {
	remotes, err := j.remotes("WHERE run = ?", run)
	return cmp.Or(remotes...), err
}

func (j *Journal) remotes(where string, args ...any) (remotes []Remote, err error) {
	err = j.read("SELECT id, workspace, address, live, place FROM remotes CROSS JOIN runs ON id = run "+where, func(row *sqlite3.Stmt) error {
		remotes = append(remotes, Remote{Run{event.RunID(row.ColumnText(0)), row.ColumnText(1)}, row.ColumnText(2), row.ColumnBool(3), row.ColumnText(4)})
		return nil
	}, args...)
	return remotes, err
}

// An Adapter returns the events that stand for one of another journal's. here
// turns an ID of that journal into one of this, or zero. An event that the adapter
// makes up has no ID.
type Adapter func(row Row, here func(event.ID) event.ID) ([]Row, error)

// Import appends rows to the copy of a remote run and moves its Place on from the
// given one, all or nothing. It fails with ErrImported if the copy is no longer at
// that place. An event that is here already, by its key or because a human began
// it here, is not appended again.
func (j *Journal) Import(r Remote, from string, rows []Row, adapt Adapter) error {
	return j.write(func(db database) error {
		if err := db.exec("UPDATE remotes SET live = ?, place = ? WHERE run = ? AND place = ?", sqlBool(r.Live), r.Place, r.ID, from); err != nil {
			return err
		}
		if db.conn.Changes() == 0 {
			return ErrImported
		}
		var failure error
		here := func(origin event.ID) event.ID {
			id, err := db.number("SELECT id FROM shared WHERE run = ? AND origin = ? AND origin != 0", r.ID, origin)
			failure = cmp.Or(failure, err)
			return event.ID(id)
		}
		for _, row := range rows {
			adapted, err := adapt(row, here)
			for _, row := range adapted {
				row.Correlation, row.Cause = r.ID, here(row.Cause)
				err = cmp.Or(err, failure, db.importRow(row))
			}
			if err != nil {
				return err
			}
		}
		last, err := db.number("SELECT max(id) FROM events")
		db.news.last = event.ID(last) // That it is no longer live is news too.
		return err
	})
}

// importRow appends a row of another journal's unless it is here already, and
// notes which ID there goes with which here.
func (d database) importRow(row Row) error {
	id, err := d.findByKey(row)
	if id == 0 && err == nil && row.Sender == event.Human {
		var twin int64
		twin, err = d.number("SELECT id FROM events WHERE run = ? AND run != '' AND at = ? AND topic = ?", row.Correlation, row.At.UnixMicro(), string(row.Topic))
		id = event.ID(twin)
	}
	if copied := row.Event; id == 0 && err == nil {
		err = d.append(&copied, row.Key)
		id = copied.ID
	}
	if err != nil {
		return err
	}
	return d.exec("INSERT OR REPLACE INTO shared VALUES (?, ?, ?)", id, row.Correlation, row.ID)
}

// Unshared returns the events of a remote run that only this journal has.
func (j *Journal) Unshared(run event.RunID) ([]Row, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	rows, err := j.db.rows("WHERE run = ? AND run != '' AND NOT EXISTS (SELECT 1 FROM shared WHERE shared.id = events.id) ORDER BY id", run)
	return rows, j.explain(err)
}

// Shared notes that the other side has been given e.
func (j *Journal) Shared(e event.Event) error {
	return j.write(func(db database) error {
		return db.exec("INSERT OR IGNORE INTO shared VALUES (?, ?, 0)", e.ID, e.Correlation)
	})
}

// Origin returns the ID that an imported event has on the other side.
func (j *Journal) Origin(id event.ID) (event.ID, error) {
	origin, err := j.number("SELECT origin FROM shared WHERE id = ?", id)
	return event.ID(origin), err
}
