package journal

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"pawl/internal/event"
)

// lockPatience outlasts a process that holds a lock only to see if it is free.
const lockPatience = 200 * time.Millisecond

// lock returns the file lock of a run's ID, or of a name that starts with a dot.
func (j *Journal) lock(name string) *flock.Flock {
	return flock.New(filepath.Join(j.dir, "locks", name))
}

// locked reports whether a live process of this machine holds the run.
func (j *Journal) locked(run event.RunID) bool {
	lock := j.lock(string(run))
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && err == nil
}

// acquire takes a lock, or fails with held if another process keeps it.
func acquire(lock *flock.Flock, held error) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, time.Millisecond); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return held
}

// lockSchema waits until no other process is setting up a database. SQLite does
// not wait its turn to change the journal mode.
func (j *Journal) lockSchema() (*flock.Flock, error) {
	lock := j.lock(".schema")
	return lock, lock.Lock()
}
