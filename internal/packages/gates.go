package packages

import (
	"errors"
	"slices"
	"sync"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/secret"
)

// gates keeps the gate that each handler used last. A gate has a supervisor
// started ahead, which takes most of the time out of opening the next cage.
type gates struct {
	mu   sync.Mutex
	idle map[event.RunID]*gate.Gate
}

// take returns a gate with exactly the authority a.
func (gs *gates) take(a gate.Authority, secrets *secret.Redactor) (*gate.Gate, error) {
	gs.mu.Lock()
	g := gs.idle[a.Run]
	delete(gs.idle, a.Run)
	gs.mu.Unlock()
	if g != nil {
		if g.Workspace == a.Workspace && slices.Equal(g.Grants, a.Grants) {
			return g, nil
		}
		g.Close() // What it cannot remove, New reports.
	}
	return gate.New(a, secrets)
}

func (gs *gates) keep(g *gate.Gate) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	gs.idle[g.Run] = g
}

func (gs *gates) close() (err error) {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	for _, g := range gs.idle {
		err = errors.Join(err, g.Close())
	}
	clear(gs.idle)
	return err
}
