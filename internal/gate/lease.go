package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/policy"
)

// ErrLeases means that other runs' leases are no longer those that a cage was
// opened under. The effect has not begun: try it in a new cage.
var ErrLeases = errors.New("the leases of other runs have changed")

// A Leased tells the cages of other runs of a lease that has been taken.
type Leased journal.Lease

// Topic implements event.Fact.
func (Leased) Topic() event.Topic { return "fact/lease/taken" }

// leased returns what other runs hold of the paths in writable.
func (g *Gate) leased(j *journal.Journal, writable []string) (held []journal.Lease, _ error) {
	if len(writable) == 0 {
		return nil, nil
	}
	leases, err := j.Leases()
	for _, lease := range leases {
		for _, path := range writable {
			if lease.Holder != g.Run && lease.Overlaps(path) {
				held = append(held, journal.Lease{Path: max(lease.Path, path), Holder: lease.Holder}) // The inner is the longer.
			}
		}
	}
	return held, err
}

// honour has c keep to the leases of other runs for as long as it is open. A
// mount binds no process that is already there, so a new lease ends them all.
func (c *Cage) honour(ctx context.Context) error {
	if len(c.held) > 0 && !c.cage.Protections().ReadOnly {
		return &event.BlockedError{
			Missing: fmt.Sprintf("%s holds %s, which this machine's cage cannot make read-only", c.held[0].Holder, c.held[0].Path),
			Remedy:  "resume when that run has ended",
		}
	}
	if len(c.writable) == 0 {
		return nil
	}
	rung, stop := c.thread.Journal().Listen(event.Filter(Leased{}.Topic()))
	c.serving.Go(func() {
		defer stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-rung:
			}
			if taken, _, _ := c.leasesSince(); taken != nil { // The next effect meets any fault.
				c.evicted.Store(new(fmt.Sprintf("%s leased %s", taken.Holder, taken.Path)))
				c.cage.StopAll()
			}
		}
	})
	return nil
}

// leasesSince returns a lease that c does not yet keep to, and reports whether
// one that it does has ended.
func (c *Cage) leasesSince() (taken *journal.Lease, freed bool, _ error) {
	now, err := c.gate.leased(c.thread.Journal(), c.writable)
	if i := slices.IndexFunc(now, func(l journal.Lease) bool { return !c.Foreign(l.Path) }); i >= 0 {
		taken = &now[i]
	}
	return taken, !slices.Equal(now, c.held), err
}

// current refuses an effect in a cage that is out of date. A lease that has
// ended is not worth the life of a background job.
func (c *Cage) current() error {
	taken, freed, err := c.leasesSince()
	if err != nil || taken == nil && !freed && c.evicted.Load() == nil {
		return err
	}
	if live, _ := c.cage.Survivors(); taken == nil && live {
		return nil
	}
	return ErrLeases
}

// Foreign reports whether path is read-only in c because another run held it.
func (c *Cage) Foreign(path string) bool {
	return slices.ContainsFunc(c.held, func(l journal.Lease) bool { return policy.Within(path, l.Path) })
}
