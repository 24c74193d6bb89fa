// Package gate is the only door to processes, file writes and the network.
//
// An effect is decided, recorded as an intent, performed, and recorded as an
// outcome. The intent is on disk before the effect starts, so one without an
// outcome means "unknown". What a role may do is fixed when its cage opens and
// enforced by the kernel: nothing here reads shell text.
package gate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate/internal/cage"
	"pawl/internal/policy"
	"pawl/internal/secret"
	"pawl/internal/toolchain"
)

// An Authority is all that one run may do.
type Authority struct {
	Run       event.RunID
	Workspace string // canonical
	RunDir    string // readable by every role
	Places    config.Places
	Environ   []string // pawl's own
	Grants    policy.Grants
	Limits    policy.Limits
	Masks     []string // beyond the usual credentials
	Backend   string   // empty for the best one available
}

// A Gate acts for one run. It is safe for concurrent use.
type Gate struct {
	Authority
	Secrets *secret.Redactor

	spills     spills
	pool       *cage.Pool
	common     func() cage.Spec
	goCache    func() string
	registries func() []string

	mu   sync.Mutex
	seed string // cache layers that only the user's own code has written
}

// New returns the gate of a run, and removes what an earlier process of that
// run left behind. The caller must Close it.
func New(a Authority, secrets *secret.Redactor) (*Gate, error) {
	return Begin(a.Workspace).Finish(a, secrets)
}

// A HeadStart is the slow half of New, which needs to know nothing of the run.
type HeadStart struct{ pool *cage.Pool }

// Begin starts on a gate for workspace, in the background.
func Begin(workspace string) *HeadStart { return &HeadStart{cage.NewPool(workspace)} }

// Finish completes New. It may be called once.
func (h *HeadStart) Finish(a Authority, secrets *secret.Redactor) (*Gate, error) {
	if err := errors.Join(Sweep(a.Places, a.Run), h.pool.Restrict(cage.Backend(a.Backend))); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	g := newGate(a, secrets)
	g.pool, h.pool = h.pool, nil
	go g.common() // Its first cage is at least a call of git away.
	return g, nil
}

// Close gives up a head start that was never finished.
func (h *HeadStart) Close() error {
	if h.pool == nil {
		return nil
	}
	return h.pool.Close()
}

func newGate(a Authority, secrets *secret.Redactor) *Gate {
	g := &Gate{Authority: a, Secrets: secrets}
	g.registries = sync.OnceValue(g.findRegistries)
	g.common = sync.OnceValue(g.commonSpec)
	g.goCache = sync.OnceValue(func() string { return toolchain.GoBuildCache(a.Places.Home, Getenv(a.Environ)) })
	return g
}

// Expect readies the gate for a cage that is likely to be opened.
func (g *Gate) Expect() { g.pool.Expect() }

// Isolates reports whether each cage has ports and processes of its own. That is
// known once one has been opened.
func (g *Gate) Isolates() bool { return g.pool.Backend() == cage.Namespaces }

// With returns a gate of the same run that has more grants. Closing g closes it.
func (g *Gate) With(more policy.Grants) *Gate {
	a := g.Authority
	a.Grants = slices.Concat(a.Grants, more)
	wider := newGate(a, g.Secrets)
	wider.pool = g.pool
	return wider
}

// Close removes the run's scratch space. Close every cage first.
func (g *Gate) Close() error { return errors.Join(g.pool.Close(), Sweep(g.Places, g.Run)) }

// Sweep removes the scratch space of a run that no process is driving.
func Sweep(places config.Places, run event.RunID) error {
	if err := cage.Sweep(scratch(places, run)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("remove the scratch space of %s: %w", run, err)
	}
	return nil
}

// scratch has a short name because a cage's TMPDIR may lie in it, and the path
// of a socket there cannot pass 107 bytes.
func scratch(places config.Places, run event.RunID) string {
	return filepath.Join(places.State, "scratch", hashedName(string(run))[:12])
}

// Getenv returns a lookup in environ.
func Getenv(environ []string) func(string) string {
	return func(name string) string {
		for _, entry := range slices.Backward(environ) {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				return value
			}
		}
		return ""
	}
}
