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

func (s *spare) dismiss() error {
	if child := <-s.child; child != nil {
		return child.Dismiss()
	}
	return nil
}

// NewPool returns a pool for the best cages that the machine allows.
func NewPool(workspace string) *Pool {
	p := &Pool{ways: supervisor.Ways(workspace)}
	p.restock()
	return p
}

// Restrict has p open only cages of backend, unless that is empty.
func (p *Pool) Restrict(backend Backend) error {
	if backend == "" {
		return nil
	}
	if backend != Namespaces && backend != Landlock {
		return fmt.Errorf("there is no cage back end %q; use %q or %q", backend, Namespaces, Landlock)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ways = slices.DeleteFunc(slices.Clone(p.ways), func(way supervisor.Way) bool { return way.Backend() != backend })
	if s := p.spare; s != nil && s.way.Backend() != backend {
		p.spare = nil
		p.chores.Go(s.dismiss)
		p.restock()
	}
	return nil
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
	return p.openBest(ctx, func(Backend) Spec { return s })
}

// openBest tries each way in turn, with the Spec for its back end.
func (p *Pool) openBest(ctx context.Context, spec func(Backend) Spec) (*Cage, error) {
	p.mu.Lock()
	ways, refusals := p.ways, slices.Clip(p.refusals)
	p.mu.Unlock()
	for i, way := range ways {
		c, err := p.open(ctx, spec(way.Backend()), way)
		if err == nil {
			c.pool, c.refusals = p, refusals
			p.mu.Lock()
			defer p.mu.Unlock()
			p.ways, p.refusals = ways[i:], refusals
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
	if err := validate(s); err != nil {
		return false, err
	}
	p.understudy(Spec{})
	c, err := p.openBest(ctx, func(backend Backend) Spec {
		s.View = s.View && backend == Namespaces // A copy is too dear for a guess.
		return s
	})
	if err != nil {
		return false, err
	}
	holds := c.Protections()
	if s.View && !holds.Overlay { // It may be a copy, which would grow stale.
		c.Close()
		return holds.ReadOnly, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rehearsed, p.script = c, s
	return holds.ReadOnly, nil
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

// Expect starts a supervisor ahead of a cage that is likely to be opened.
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
func (p *Pool) Close() error {
	p.understudy(Spec{})
	p.mu.Lock()
	if p.spare != nil {
		p.chores.Go(p.spare.dismiss)
	}
	p.spare = nil
	p.mu.Unlock()
	return p.chores.Wait()
}
