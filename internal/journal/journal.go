// Package journal is pawl's only state: one SQLite file that many processes
// share.
//
// Events are only ever appended, and a write returns once it is on disk. One
// process at a time claims a run; the claim is a file lock, so it ends with the
// process, and an epoch, so that a displaced writer can record nothing. Every
// page has a checksum: damage is an error, never a gap.
//
// A journal can pass its commits to a mirror, and can hold copies of runs that
// other machines drive. Event IDs are local to a journal.
//
// Two more files lie beside it, and hold nothing that cannot be lost: the index
// of words, and the latest narration. Neither is opened until it is needed.
package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
)

const (
	fileName      = "journal.db"
	busyTimeout   = time.Minute
	checksumBytes = 8
)

// logPragmas keep the log short. It starts empty in each process, and a commit that
// makes it grow syncs more slowly than one that writes over its old pages.
const logPragmas = "PRAGMA wal_autocheckpoint = 100; PRAGMA journal_size_limit = 16777216"

// A Journal is safe for concurrent use.
type Journal struct {
	dir   string
	bells bells
	lost  event.ID

	queue    queue
	words    words
	narrator narrator
	mirror   atomic.Pointer[Mirror]

	mu sync.Mutex // guards db
	db database
}

// Open opens the journal in dir, and creates or migrates it as needed.
func Open(dir string) (*Journal, error) { return openIn(dir, "FULL") }

func openIn(dir, synchronous string) (*Journal, error) {
	j := &Journal{dir: dir}
	if err := j.open(synchronous); err != nil {
		return nil, errors.Join(j.explain(err), j.Close())
	}
	return j, nil
}

func (j *Journal) open(synchronous string) (err error) {
	if err := os.MkdirAll(filepath.Join(j.dir, "locks"), 0o700); err != nil {
		return err
	}
	if j.bells, err = openBells(j.dir); err != nil {
		return err
	}
	if j.db, err = connect(j.path(), "PRAGMA synchronous = "+synchronous+"; "+logPragmas); err != nil {
		return err
	}
	if err := j.migrate(); err != nil {
		return err
	}
	return j.noticeLoss()
}

func (j *Journal) path() string { return filepath.Join(j.dir, fileName) }

// Close closes the journal. Release every claim first.
func (j *Journal) Close() error {
	j.narrator.close()
	err := j.words.close()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.bells.close()
	return errors.Join(err, j.db.close())
}

// explain says what a failure of the store means to the user.
func (j *Journal) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, sqlite3.FULL), errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("the disk that holds %s is full; free some space (`pawl gc` may help), then run `pawl resume`: %w", j.dir, err)
	case errors.Is(err, sqlite3.CORRUPT), errors.Is(err, sqlite3.NOTADB), errors.Is(err, sqlite3.IOERR_DATA):
		return fmt.Errorf("the journal %s is damaged; restore it from a backup, or move it aside to start a new one: %w", j.path(), err)
	case errors.As(err, new(*sqlite3.Error)), errors.As(err, new(sqlite3.ErrorCode)), errors.As(err, new(sqlite3.ExtendedErrorCode)):
		return fmt.Errorf("journal %s: %w", j.path(), err)
	}
	return err
}
