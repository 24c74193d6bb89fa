package gate

import (
	"context"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"pawl/internal/gate/internal/cage"
)

// Turn waits until no one else on this machine has the named resource, and holds
// it until free is called or the process dies. Take several in order of name.
func (c *Cage) Turn(ctx context.Context, resource string) (free func() error, err error) {
	dir := filepath.Join(c.gate.Places.State, "turns")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, memoName(resource)))
	if _, err := lock.TryLockContext(ctx, slotPoll); err != nil {
		return nil, err
	}
	return lock.Close, nil
}

// SharesPorts reports whether the cage's servers take ports of the host.
func (c *Cage) SharesPorts() bool { return c.cage.Protections().Backend == cage.Landlock }
