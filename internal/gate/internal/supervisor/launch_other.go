//go:build !linux

package supervisor

import "os"

// A Child is pawl's handle on a supervisor. This system has no back end, so
// there never is one.
type Child struct{ conn }

type conn interface {
	Send(Request, ...*os.File) error
	Receive() (Reply, []*os.File, error)
	Hangup()
	Close() error
	Setup(Spec) *Setup
	Dismiss() error
	Kill()
	Wait() error
}

// Ways returns no way.
func Ways(string) []Way { return nil }

// Launch fails.
func Launch(Way) (*Child, error) { return nil, ErrUnavailable }
