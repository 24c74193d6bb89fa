// Package service runs a brief's services in a cage, for as long as a check needs them.
//
// A service is started from the cage's own source, and counts as ready only if
// it was not before it started: so a check never meets a stale process. Runs on
// one machine take an exclusive resource in turn.
//
// A service that does not come up is a Process with a Failure. An error is pawl's own.
package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pawl/internal/brief"
	"pawl/internal/gate"
	"pawl/internal/tree"
)

const (
	maxOutput       = 256 << 10
	teardownTimeout = 30 * time.Second
)

// A Process is the identity and the fate of one service. Its text is redacted.
type Process struct {
	Name    string        `json:"name"`
	Command string        `json:"command"`
	Source  tree.Hash     `json:"source"`        // what it was started from
	PID     int           `json:"pid,omitempty"` // of its command, as the cage sees it
	Started time.Time     `json:"started"`
	Ready   time.Duration `json:"ready,omitempty"` // how long that took
	// Failure says why it did not come up, or that it failed while in use.
	Failure string `json:"failure,omitempty"`
	// Teardown says how its teardown command failed, if it did.
	Teardown string    `json:"teardown,omitempty"`
	Exit     gate.Exit `json:"exit"`
	Output   []byte    `json:"-"` // its head and tail, with that of the probe and the teardown
}

// String is one line for a reader.
func (p Process) String() string {
	s := fmt.Sprintf("service %s, process %d, started %s from source %s", p.Name, p.PID, p.Started.Format(time.RFC3339), p.Source.Short())
	if p.Ready > 0 {
		s += fmt.Sprint(", ready in ", p.Ready.Round(time.Millisecond))
	}
	return strings.Join(slices.DeleteFunc([]string{s, p.Failure, p.Teardown}, func(part string) bool { return part == "" }), "; ")
}

// A Plan says what to start.
type Plan struct {
	Services []brief.Service // in order: each waits for the one before
	Source   tree.Hash       // the fingerprint of the cage's source
	Patience time.Duration   // for each to get ready; zero is two minutes
}

// A Group is the services of one check. It is not safe for concurrent use.
type Group struct {
	cage    *gate.Cage
	members []*member
	turns   []func() error
}

// Start starts the services up to the first that does not get ready: see
// Failure. Unless it returns an error, the caller must Stop the group, before it
// stops anything else in the cage.
func Start(ctx context.Context, cage *gate.Cage, plan Plan) (_ *Group, err error) {
	g := &Group{cage: cage}
	defer func() {
		if err != nil {
			_, stopErr := g.Stop(ctx)
			err = errors.Join(err, stopErr)
		}
	}()
	for _, resource := range resources(plan.Services, cage.SharesPorts()) {
		free, err := cage.Turn(ctx, resource)
		if err != nil {
			return nil, err
		}
		g.turns = append(g.turns, free)
	}
	if plan.Patience == 0 {
		plan.Patience = 2 * time.Minute
	}
	for _, s := range plan.Services {
		m := &member{cage: cage, service: s, output: gate.NewOutput(maxOutput)}
		m.Process = Process{Name: s.Name, Command: cage.Redact(s.Start), Source: plan.Source, Started: time.Now().UTC()}
		g.members = append(g.members, m)
		if err := m.start(ctx, plan.Patience); err != nil {
			return nil, err
		}
		if m.Failure != "" {
			break
		}
	}
	return g, nil
}

// resources returns what the services must have to themselves, in order of name.
func resources(services []brief.Service, sharedPorts bool) (names []string) {
	for _, s := range services {
		if s.Exclusive != "" {
			names = append(names, strings.ToLower(s.Exclusive))
		}
		if page := s.ReadyURL(); page != nil && sharedPorts {
			names = append(names, "port "+port(page))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Failure says which service did not get ready or has failed since, and why. It
// is empty if all is well, and can be asked after Stop too.
func (g *Group) Failure() string {
	for _, m := range g.members {
		if m.examine(); m.Failure != "" {
			return fmt.Sprintf("the service %s %s", m.Name, m.Failure)
		}
	}
	return ""
}

// Stop tears the services down in reverse order, also if ctx has ended, and
// frees their resources. It returns the processes in starting order.
func (g *Group) Stop(ctx context.Context) (processes []Process, err error) {
	for _, m := range g.members {
		m.examine() // Before one's teardown can bring another down.
	}
	for _, m := range slices.Backward(g.members) {
		err = errors.Join(err, m.stop(context.WithoutCancel(ctx)))
	}
	for _, m := range g.members {
		processes = append(processes, m.Process)
	}
	for _, free := range g.turns {
		err = errors.Join(err, free())
	}
	g.turns = nil
	return processes, err
}
