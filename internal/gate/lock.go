package gate

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"pawl/internal/config"
)

const lockPoll = 200 * time.Millisecond

// Slot takes one of n places for a run on this machine, until free is called or
// the process dies. If all are taken it calls waiting, and waits.
func Slot(ctx context.Context, places config.Places, n int, waiting func()) (free func() error, err error) {
	dir := filepath.Join(places.State, "slots")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	for first := true; ; first = false {
		for i := range n {
			lock := flock.New(filepath.Join(dir, strconv.Itoa(i)))
			if taken, err := lock.TryLock(); taken || err != nil {
				return lock.Close, err
			}
		}
		if first {
			waiting()
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}

// Turn waits until no one else on this machine has the named resource, and holds
// it until free is called or the process dies. Take several in order of name.
func (c *Cage) Turn(ctx context.Context, resource string) (free func() error, err error) {
	dir := filepath.Join(c.gate.Places.State, "turns")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, hashedName(resource)))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, err
	}
	return lock.Close, nil
}

// Berth returns the first numbered folder in dir that no live process has, and
// keeps it until free is called or this process dies.
func Berth(dir string) (berth string, free func() error, err error) {
	for n := 1; ; n++ {
		berth = filepath.Join(dir, strconv.Itoa(n))
		if err := os.MkdirAll(berth, 0o700); err != nil {
			return "", nil, err
		}
		lock := flock.New(filepath.Join(berth, "lock"))
		if taken, err := lock.TryLock(); taken || err != nil {
			return berth, lock.Close, err
		}
	}
}
