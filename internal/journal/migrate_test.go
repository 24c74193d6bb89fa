package journal

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/ncruces/go-sqlite3"
)

func TestAHalfMadeJournalOpensWhileAnotherWaitsForIt(t *testing.T) {
	dir := t.TempDir()
	// This is the file of a maker that was killed before its commit, as one who waits for the lock holds it.
	waiter, err := connect(filepath.Join(dir, fileName), "")
	if err != nil {
		t.Fatal(err)
	}
	defer waiter.close()
	_, err = waiter.conn.FileControl("main", sqlite3.FCNTL_RESERVE_BYTES, checksumBytes)
	if err := errors.Join(err, waiter.conn.Exec("PRAGMA journal_mode = WAL; PRAGMA user_version")); err != nil {
		t.Fatal(err)
	}
	j, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := j.Close(); err != nil {
		t.Error(err)
	}
}
