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
	"runtime"
	"slices"
	"strings"
	"sync"

	"pawl/internal/event"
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
	scratch    string
	site       supervisor.Site
	view, temp *os.Root
	refusals   []string // why it is not of a better kind

	closing  sync.Once
	closeErr error
}

// Open builds the best cage that the machine and s.Backend allow. If there is
// none, the error is an *event.BlockedError.
func Open(ctx context.Context, s Spec) (*Cage, error) {
	if err := validate(s); err != nil {
		return nil, err
	}
	var refusals []string
	for _, way := range supervisor.Ways(s.Workspace) {
		if s.Backend != "" && s.Backend != way.Backend() {
			continue
		}
		c, err := open(ctx, s, way)
		if err == nil {
			c.refusals = refusals
			return c, nil
		}
		if !errors.Is(err, supervisor.ErrUnavailable) {
			return nil, fmt.Errorf("open a cage: %w", err)
		}
		refusals = slices.Compact(append(refusals, fmt.Sprintf("%s: %v", way.Backend(), err)))
	}
	if len(refusals) == 0 {
		return nil, &event.BlockedError{Missing: "pawl has no cage for " + runtime.GOOS, Remedy: "run it on Linux, in WSL2 or in a Linux virtual machine"}
	}
	return nil, &event.BlockedError{
		Missing: "no cage is available (" + strings.Join(refusals, "; ") + ")",
		Remedy:  namespacesRemedy + ", or use Linux 6.2 or later with Landlock enabled",
	}
}

func validate(s Spec) error {
	if s.Backend != "" && s.Backend != Namespaces && s.Backend != Landlock {
		return fmt.Errorf("there is no cage back end %q; use %q or %q", s.Backend, Namespaces, Landlock)
	}
	paths := slices.Concat([]string{s.Workspace, s.Scratch}, s.Write, s.ReadOnly, s.Masks, s.Reveal)
	for _, c := range s.Caches {
		paths = append(paths, c.Path)
	}
	if s.Seed != "" {
		paths = append(paths, s.Seed)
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

func open(ctx context.Context, s Spec, way supervisor.Way) (_ *Cage, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := claim(s.Scratch); err != nil {
		return nil, err
	}
	c := &Cage{scratch: s.Scratch}
	defer func() {
		if err != nil {
			_ = c.Close() // the first failure is the one to report
		}
	}()
	temp := filepath.Join(s.Scratch, supervisor.TempFolder)
	if err := os.Mkdir(temp, 0o700); err != nil {
		return nil, err
	}
	if c.temp, err = os.OpenRoot(temp); err != nil {
		return nil, err
	}
	child, err := supervisor.Launch(s, way)
	if err != nil {
		return nil, err
	}
	spare := context.AfterFunc(ctx, func() { child.Close() })
	reply, files, err := child.Receive()
	defer closeAll(files)
	if !spare() {
		child.Kill()
		return nil, errors.Join(ctx.Err(), child.Wait())
	}
	c.link = newLink(child)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the supervisor ended early: %w", err)
	case reply.Fault != nil:
		return nil, reply.Fault
	case s.View:
		c.view, err = os.OpenRoot(fmt.Sprint("/proc/self/fd/", files[0].Fd()))
	}
	c.site = *reply.Site
	return c, err
}

// View returns the throwaway view as commands see it, or nil without Spec.View.
// It is valid until Close.
func (c *Cage) View() *os.Root { return c.view }

// Dir returns where commands see the workspace: at its own path, unless the
// view is a copy that could not be mounted there.
func (c *Cage) Dir() string { return c.site.Dir }

// Temp returns the private temporary folder: its path for commands, and a
// handle that is valid until Close.
func (c *Cage) Temp() (inside string, root *os.Root) { return c.site.Temp, c.temp }

// Protections returns what the kernel enforces for this cage.
func (c *Cage) Protections() Protections { return c.site.Protections }

// Close kills every process in the cage and removes its scratch folder. Only
// the first Close or SaveCaches has an effect.
func (c *Cage) Close() error { return c.close(func() error { return nil }) }

// SaveCaches closes the cage, and moves what it wrote to its caches to dir, to
// be the Spec.Seed of others. dir must be new or empty, and on the file system
// of Spec.Scratch.
func (c *Cage) SaveCaches(dir string) error {
	saved := false
	err := c.close(func() error {
		saved = true
		layers := filepath.Join(c.scratch, supervisor.CachesFolder)
		if err := errors.Join(os.MkdirAll(layers, 0o700), claim(dir)); err != nil {
			return err
		}
		return errors.Join(os.Remove(dir), os.Rename(layers, dir))
	})
	if !saved {
		return errClosed
	}
	return err
}

func (c *Cage) close(salvage func() error) error {
	c.closing.Do(func() {
		for _, root := range []*os.Root{c.view, c.temp} {
			if root != nil {
				root.Close()
			}
		}
		if c.link != nil {
			c.closeErr = c.link.close()
		}
		c.closeErr = errors.Join(c.closeErr, salvage(), Sweep(c.scratch))
	})
	return c.closeErr
}
