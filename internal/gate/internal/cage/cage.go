// Package cage runs commands where they can change only what a Spec names, read
// no secret and reach no network.
//
// The kernel enforces every rule; none rests on reading a command's text. No
// command runs without a cage, and no process outlives its cage or pawl. Where
// the machine allows only a weaker cage, Protections and Probe say so.
package cage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"pawl/internal/gate/internal/supervisor"
)

// These are defined beside the code that acts on them.
type (
	// A Spec says what commands may do.
	Spec = supervisor.Spec
	// A Cache is a toolchain's cache folder.
	Cache = supervisor.Cache
	// A Backend is a way to build a cage.
	Backend = supervisor.Backend
	// Protections says what the kernel enforces for one cage.
	Protections = supervisor.Protections
	// An Exit is how a command's main process ended.
	Exit = supervisor.Exit
)

// The back ends, best first.
const (
	Namespaces = supervisor.Namespaces
	Landlock   = supervisor.Landlock
)

const namespacesRemedy = "allow user namespaces (on Ubuntu, give pawl an AppArmor profile with `userns,`; " +
	"in Docker, pass --security-opt for seccomp=unconfined, apparmor=unconfined and systempaths=unconfined)"

// A Cage is one supervisor and the processes that it has started. Its methods
// are safe for concurrent use.
type Cage struct {
	*link
	pool       *Pool
	scratch    string
	site       supervisor.Site
	view, temp *os.Root
	refusals   []string // why it is not of a better kind

	closing sync.Once
}

func validate(s Spec) error {
	paths := slices.Concat([]string{s.Workspace, s.Scratch}, s.Write, s.ReadOnly, s.Masks, s.Reveal)
	for _, c := range s.Caches {
		paths = append(paths, c.Path)
	}
	for _, optional := range []string{s.Seed, s.Copy} {
		if optional != "" {
			paths = append(paths, optional)
		}
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("a cage needs absolute paths, not %q", path)
		}
	}
	if info, err := os.Stat(s.Workspace); err != nil || !info.IsDir() {
		return fmt.Errorf("the workspace %s is not a folder", s.Workspace)
	}
	return nil
}

var errEndedEarly = errors.New("the supervisor ended early")

// build has a new supervisor build the cage of s, or else dismisses it.
func build(ctx context.Context, s Spec, child *supervisor.Child) (*Cage, error) {
	err := ctx.Err()
	if err == nil {
		err = claim(s.Scratch)
	}
	if err != nil {
		return nil, errors.Join(err, child.Dismiss())
	}
	c := &Cage{scratch: s.Scratch, link: newLink(child)}
	if err := c.setUp(ctx, s); err != nil {
		c.closeRoots()
		c.abort()
		return nil, errors.Join(err, c.clearUp())
	}
	return c, nil
}

func (c *Cage) setUp(ctx context.Context, s Spec) (err error) {
	temp := filepath.Join(s.Scratch, supervisor.TempFolder)
	if err := os.Mkdir(temp, 0o700); err != nil {
		return err
	}
	if c.temp, err = os.OpenRoot(temp); err != nil {
		return err
	}
	a, err := c.call(ctx, supervisor.Request{Op: supervisor.OpSetup, Setup: c.child.Setup(s)}, nil)
	defer closeAll(a.files)
	if err != nil {
		if ctx.Err() == nil && !errors.As(err, new(*supervisor.Fault)) {
			return fmt.Errorf("%w: %w", errEndedEarly, err)
		}
		return err
	}
	if c.site = *a.Site; s.View {
		c.view, err = os.OpenRoot(fmt.Sprint("/proc/self/fd/", a.files[0].Fd()))
	} else if s.Copy != "" {
		c.view, err = os.OpenRoot(c.site.HostCopy)
	}
	return err
}

// View returns the view of Spec.View or the copy of Spec.Copy for pawl to write
// in, or else nil. It is valid until Close.
func (c *Cage) View() *os.Root { return c.view }

// Dir returns where commands see the workspace: at its own path, unless the
// view is a copy that could not be mounted there.
func (c *Cage) Dir() string { return c.site.Dir }

// Copy returns where commands see the copy of Spec.Copy: at the original's path,
// unless it could not be mounted there.
func (c *Cage) Copy() string { return c.site.Copy }

// Temp returns the private temporary folder: its path for commands, and a
// handle that is valid until Close.
func (c *Cage) Temp() (inside string, root *os.Root) { return c.site.Temp, c.temp }

// Protections returns what the kernel enforces for this cage.
func (c *Cage) Protections() Protections { return c.site.Protections }

// Close kills every process in the cage. Its pool then removes the scratch
// folder. Only the first Close or SaveCaches has an effect.
func (c *Cage) Close() {
	c.closing.Do(func() {
		c.closeRoots()
		if c.child.Hangup(); c.occupied.Load() {
			<-c.ended
		}
		c.pool.chores.Go(c.clearUp)
	})
}

// SaveCaches closes the cage, and moves what it wrote to its caches to dir, to
// be the Spec.Seed of others. dir must be new, and on the file system of
// Spec.Scratch.
func (c *Cage) SaveCaches(dir string) error {
	err := errClosed
	c.closing.Do(func() {
		c.closeRoots()
		c.child.Hangup()
		<-c.ended
		layers := filepath.Join(c.scratch, supervisor.CachesFolder)
		entries, _ := os.ReadDir(layers) // A cage without caches has no such folder.
		for _, entry := range entries {
			_ = os.Remove(filepath.Join(layers, entry.Name())) // Only an empty layer goes, which would cost each cage a mount.
		}
		err = errors.Join(os.MkdirAll(layers, 0o700), os.Rename(layers, dir))
		c.pool.chores.Go(c.clearUp)
	})
	return err
}

func (c *Cage) closeRoots() {
	for _, root := range []*os.Root{c.view, c.temp} {
		if root != nil {
			root.Close()
		}
	}
}

// clearUp waits for the supervisor's end.
func (c *Cage) clearUp() error {
	<-c.ended
	return errors.Join(c.child.Close(), Sweep(c.scratch))
}
