package journal

import (
	"os"

	"pawl/internal/event"
)

// A Forgotten records that a run was deleted.
type Forgotten struct {
	Run event.RunID `json:"run"`
}

// Topic implements event.Fact.
func (Forgotten) Topic() event.Topic { return "fact/journal/forgotten" }

// Forget deletes c's run with its events, and releases c. Mail that the run sent
// to others than humans stays, since it may not have been handled yet.
func (c *Claim) Forget() error {
	defer c.Release()
	// The tombstone comes first: SQLite would reuse the IDs of the newest rows.
	if err := c.journal.Thread("", event.Runtime).Record(Forgotten{c.ID}); err != nil {
		return err
	}
	const doomed = "FROM events WHERE run = ? AND run != '' AND (lane != 'in' OR topic GLOB 'in/human/*')"
	if err := c.journal.write(func(db database) error {
		for _, sql := range []string{
			"DELETE FROM deliveries WHERE mail IN (SELECT id " + doomed + ")", "DELETE " + doomed, "DELETE FROM holds WHERE run = ?",
			"DELETE FROM leases WHERE run = ?", "DELETE FROM shared WHERE run = ?", "DELETE FROM remotes WHERE run = ?", "DELETE FROM runs WHERE id = ?",
		} {
			if err := db.exec(sql, c.ID); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	return os.Remove(c.lock.Path())
}

// Compact deletes the blobs that no run holds, and returns the free space to
// the file system.
func (j *Journal) Compact() error {
	if err := j.write(func(db database) error {
		return db.exec("DELETE FROM chunks WHERE hash NOT IN (SELECT hash FROM holds)")
	}); err != nil {
		return err
	}
	if err := j.forgetWords(); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.explain(j.db.conn.Exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"))
}

// Size returns the bytes that the journal's pages take.
func (j *Journal) Size() (int64, error) {
	return j.number("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
}
