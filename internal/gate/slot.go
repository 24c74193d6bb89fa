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

const slotPoll = 200 * time.Millisecond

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
		case <-time.After(slotPoll):
		}
	}
}
