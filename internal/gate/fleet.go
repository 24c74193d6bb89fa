package gate

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"pawl/internal/gate/internal/cage"
)

const dialTimeout = 2 * time.Second

// A FleetDialer connects to the servers of a fleet. Only the user can name one.
type FleetDialer struct{}

// Dial opens one connection.
func (FleetDialer) Dial(network, address string) (net.Conn, error) {
	return net.DialTimeout(network, address, dialTimeout)
}

// Git returns the git of a's workspace, for work that comes before any cage.
func (a Authority) Git() Git { return (&Gate{Authority: a}).Git(a.Workspace) }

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

// Purge is Discard for a folder in which a role may have made others read-only.
func Purge(dir string) error { return cage.Sweep(dir) }
