package cage

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"pawl/internal/event"
	"pawl/internal/gate/internal/supervisor"
)

// A Pool opens the cages of one workspace, and takes the slow half of each
// one's life out of the caller's way: it keeps a supervisor started ahead of
// need, and clears up after closed cages in the background. A supervisor serves
// one cage only. It is safe for concurrent use.
type Pool struct {
	chores errgroup.Group

	mu       sync.Mutex
	ways     []supervisor.Way // those still worth trying, best first
	refusals []string         // why there is no better one
	spare    *spare
	// rehearsed is open, unused, and was built from script.
	rehearsed *Cage
	script    Spec
}

// A spare is a supervisor that has no Spec yet.
type spare struct {
	way   supervisor.Way
	child chan *supervisor.Child // nil if it could not be started
}

// NewPool returns a pool for cages of backend, or of the best one if that is empty.
func NewPool(workspace string, backend Backend) (*Pool, error) {
	if backend != "" && backend != Namespaces && backend != Landlock {
		return nil, fmt.Errorf("there is no cage back end %q; use %q or %q", backend, Namespaces, Landlock)
	}
	p := &Pool{ways: slices.DeleteFunc(supervisor.Ways(workspace), func(way supervisor.Way) bool {
		return backend != "" && backend != way.Backend()
	})}
	p.restock()
	return p, nil
}

// Open builds the best cage that the machine allows. If there is none, the
// error is an *event.BlockedError.
func (p *Pool) Open(ctx context.Context, s Spec) (*Cage, error) {
	if err := validate(s); err != nil {
		return nil, err
	}
	if c := p.understudy(s); c != nil {
		return c, nil
	}
	p.mu.Lock()
	ways, refusals := p.ways, slices.Clip(p.refusals)
	p.mu.Unlock()
	for i, way := range ways {
		c, err := p.open(ctx, s, way)
		if err == nil {
			c.pool, c.refusals = p, refusals
			p.mu.Lock()
			defer p.mu.Unlock()
			if p.ways, p.refusals = ways[i:], refusals; s.View { // Views come in a row. A role that writes keeps its cage.
				p.restock()
			}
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

// Rehearse opens a cage to report whether it can keep a path read-only, and keeps
// it for the next Open, in case that asks for the same.
func (p *Pool) Rehearse(ctx context.Context, s Spec) (bool, error) {
	c, err := p.Open(ctx, s)
	if err != nil {
		return false, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rehearsed, p.script = c, s
	return c.Protections().ReadOnly, nil
}

// understudy returns the rehearsed cage if it is that of s, and otherwise closes it.
func (p *Pool) understudy(s Spec) *Cage {
	p.mu.Lock()
	c, script := p.rehearsed, p.script
	p.rehearsed = nil
	p.mu.Unlock()
	if s.Scratch = script.Scratch; c == nil || reflect.DeepEqual(s, script) {
		return c
	}
	c.Close()
	return nil
}

// Expect starts a supervisor ahead of a cage that is sure to be opened.
func (p *Pool) Expect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.restock()
}

// Backend returns that of the last cage, or before the first the one to be tried.
func (p *Pool) Backend() Backend {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.ways) == 0 {
		return ""
	}
	return p.ways[0].Backend()
}

func (p *Pool) open(ctx context.Context, s Spec, way supervisor.Way) (*Cage, error) {
	if child := p.take(way); child != nil {
		if c, err := build(ctx, s, child); !errors.Is(err, errEndedEarly) {
			return c, err
		}
	}
	child, err := supervisor.Launch(way)
	if err != nil {
		return nil, err
	}
	return build(ctx, s, child)
}

// restock starts a spare if there is none. The caller holds mu.
func (p *Pool) restock() {
	if p.spare != nil || len(p.ways) == 0 {
		return
	}
	s := &spare{p.ways[0], make(chan *supervisor.Child, 1)}
	p.spare = s
	go func() {
		child, err := supervisor.Launch(s.way)
		if err == nil {
			// The greeting has both ends prepare their codecs.
			_ = child.Send(supervisor.Request{Op: supervisor.OpGreet}) // Open meets any failure again.
		}
		s.child <- child
	}()
}

// take returns the spare, if there is one of that way.
func (p *Pool) take(way supervisor.Way) *supervisor.Child {
	p.mu.Lock()
	s := p.spare
	if s == nil || s.way != way {
		p.mu.Unlock()
		return nil
	}
	p.spare = nil
	p.mu.Unlock()
	return <-s.child
}

// Close returns when nothing is left of the closed cages. Close every cage first.
func (p *Pool) Close() (err error) {
	p.understudy(Spec{})
	p.mu.Lock()
	s := p.spare
	p.spare = nil
	p.mu.Unlock()
	if s != nil {
		if child := <-s.child; child != nil {
			err = child.Dismiss()
		}
	}
	return errors.Join(err, p.chores.Wait())
}
