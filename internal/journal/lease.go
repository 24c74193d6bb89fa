package journal

import (
	"fmt"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
)

// A Lease is exclusive write access to an absolute path and all beneath it.
type Lease struct {
	Path   string      `json:"path"`
	Holder event.RunID `json:"holder"`
}

// Overlaps reports whether l covers path or any part of it.
func (l Lease) Overlaps(path string) bool {
	within := func(inner, outer string) bool {
		rel, err := filepath.Rel(outer, inner)
		return err == nil && filepath.IsLocal(rel)
	}
	return within(path, l.Path) || within(l.Path, path)
}

// A HeldError is the lease that stands in the way of another.
type HeldError struct{ Lease }

func (e *HeldError) Error() string { return fmt.Sprintf("%s is leased to %s", e.Path, e.Holder) }

// Lease gives path to c's run, or fails at once with a *HeldError.
func (c *Claim) Lease(path string) error {
	return c.journal.write(func(db database) error { return c.lease(db, path) })
}

// lease adds a lease, and clears away those whose holders have died.
func (c *Claim) lease(db database, path string) error {
	if err := c.checkEpoch(db); err != nil {
		return err
	}
	leases, err := allLeases(db)
	if err != nil {
		return err
	}
	for _, l := range leases {
		switch {
		case l.Holder == c.ID:
		case !c.journal.locked(l.Holder):
			if err := db.exec("DELETE FROM leases WHERE run = ?", l.Holder); err != nil {
				return err
			}
		case l.Overlaps(path):
			return &HeldError{l}
		}
	}
	return db.exec("INSERT OR IGNORE INTO leases VALUES (?, ?)", c.ID, path)
}

// Leases lists the leases whose holders are alive.
func (j *Journal) Leases() (live []Lease, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	leases, err := allLeases(j.db)
	for _, l := range leases {
		if j.locked(l.Holder) {
			live = append(live, l)
		}
	}
	return live, j.explain(err)
}

func allLeases(db database) (leases []Lease, err error) {
	err = db.each("SELECT path, run FROM leases ORDER BY path", func(row *sqlite3.Stmt) error {
		leases = append(leases, Lease{row.ColumnText(0), event.RunID(row.ColumnText(1))})
		return nil
	})
	return leases, err
}
