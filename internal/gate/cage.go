package gate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"pawl/internal/gate/internal/cage"
	"pawl/internal/journal"
)

// ErrTooLarge is the error of Cage.Read for a file over its limit.
var ErrTooLarge = cage.ErrTooLarge

// A Fence is what the workspace adds to a run's authority for one cage. Its
// paths are absolute.
type Fence struct {
	View     bool     // writes to the workspace are thrown away
	ReadOnly []string // git's folders, and what has no snapshot
	Secret   []string // masked, unless the user granted reading them
}

// A Cage runs the commands of one role or one check, and records them in one
// thread.
type Cage struct {
	gate   *Gate
	thread *journal.Thread
	cage   *cage.Cage
	env    []string

	writable []string
	held     []journal.Lease        // by other runs, when it opened
	evicted  atomic.Pointer[string] // why a later lease ended its processes

	extraEnv []string // what depends on how the cage was built
	hangUp   context.CancelFunc
	serving  sync.WaitGroup

	mu     sync.Mutex
	denied []string // hosts refused since the last command ended
}

// Cage opens a cage. Where none is available the error is an *event.BlockedError.
func (g *Gate) Cage(ctx context.Context, thread *journal.Thread, fence Fence) (*Cage, error) {
	spec := g.spec(fence)
	writable := slices.Clone(spec.Write)
	if !fence.View {
		writable = append(writable, g.Workspace)
	}
	held, err := g.leased(thread.Journal(), writable)
	if err != nil {
		return nil, err
	}
	for _, lease := range held {
		spec.ReadOnly = append(spec.ReadOnly, lease.Path)
	}
	inner, err := g.pool.Open(ctx, spec)
	if err != nil {
		return nil, err
	}
	c := &Cage{gate: g, thread: thread, cage: inner, env: spec.Env, writable: writable, held: held, extraEnv: g.makeshifts(spec, inner)}
	ctx, c.hangUp = context.WithCancel(ctx)
	if err := errors.Join(c.honour(ctx), c.connect(ctx)); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// GuardsWorkspace reports whether this machine's cage can keep a part of the
// workspace read-only. Where no cage is available it fails as Cage does. It finds
// out by opening one, which serves as the next if that has the likely fence.
func (g *Gate) GuardsWorkspace(ctx context.Context, likely Fence) (bool, error) {
	return g.pool.Rehearse(ctx, g.spec(likely))
}

// A Finding says whether one protection holds on this machine.
type Finding = cage.Finding

// Probe tries each protection of the cage for real.
func (g *Gate) Probe(ctx context.Context) ([]Finding, error) {
	return g.pool.Probe(ctx, g.spec(Fence{}))
}

// Dir returns where commands see the workspace.
func (c *Cage) Dir() string { return c.cage.Dir() }

// Env returns the environment of commands.
func (c *Cage) Env() []string { return c.env }

// View returns the throwaway view of a cage that has one.
func (c *Cage) View() Folder { return Folder{root: c.cage.View()} }

// Temp returns the cage's private temporary folder, and its path in the cage.
func (c *Cage) Temp() (Folder, string) {
	inside, root := c.cage.Temp()
	return Folder{root: root}, inside
}

// Survivors reports whether caged processes are alive, and which files they
// have mapped shared.
func (c *Cage) Survivors() (live bool, mapped []string) { return c.cage.Survivors() }

// StopAll ends every caged process.
func (c *Cage) StopAll() { c.cage.StopAll() }

// Read reads a file of up to limit bytes, as a command could.
func (c *Cage) Read(path string, limit int64) ([]byte, error) { return c.cage.ReadFile(path, limit) }

// List names a folder's entries as a command could, with a slash after folders.
func (c *Cage) List(path string) ([]string, error) { return c.cage.ReadDir(path) }

// Write writes a file as a command could. A refusal is an *fs.PathError; any
// other error is pawl's own.
func (c *Cage) Write(path string, content []byte) error {
	if err := c.intend(Write, path); err != nil {
		return err
	}
	err := c.cage.WriteFile(path, content)
	c.settle(c.gate.outcome(err))
	if err != nil && !errors.As(err, new(*fs.PathError)) {
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	return err
}

// Close ends every caged process. What is private to the cage is discarded in
// the background, and a failure of that is for Gate.Close to report.
func (c *Cage) Close() error {
	c.disconnect()
	c.cage.Close()
	return nil
}

// CloseWarm is Close for a cage in which only the user's own code has run. If
// it is the run's first, later cages start with its toolchain caches.
func (c *Cage) CloseWarm() error {
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	if c.gate.seed != "" {
		return c.Close()
	}
	c.disconnect()
	seed := filepath.Join(scratch(c.gate.Places, c.gate.Run), "seed")
	if err := c.cage.SaveCaches(seed); err != nil {
		return fmt.Errorf("keep the toolchain caches: %w", err)
	}
	c.gate.seed = seed
	return nil
}
