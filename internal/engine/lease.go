package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/policy"
)

// leases returns what a run holds for as long as it lasts.
func leases(r delivery.Requested, workspace string) []string {
	if r.Mode == delivery.Deliver && !r.Worktree {
		return []string{workspace}
	}
	return nil
}

// hold takes a lease, and tells the cages of other runs.
func (r *Run) hold(path string) error { return r.holdFor(r.thread, path) }

func (r *Run) holdFor(thread *journal.Thread, path string) error {
	if err := r.claim.Lease(path); err != nil {
		return err
	}
	return thread.Record(gate.Leased{Path: path, Holder: r.ID})
}

// holdAgain takes the leases that the run had when its last process ended.
func (r *Run) holdAgain() error {
	paths, facts := leases(r.Requested, r.Workspace), event.Reader{}
	event.Reads[gate.Leased](facts)
	err := r.Journal().Replay(journal.Query{Run: r.ID}, facts, func(e event.Event, fact event.Fact) error {
		if policy.RoleOf(e.Sender) != "" {
			paths = append(paths, fact.(gate.Leased).Path)
		}
		return nil
	})
	for _, path := range paths {
		if err == nil {
			err = leaseHeld(r.hold(path))
		}
	}
	return err
}

// turnPoll is how often a run asks again for a lease, whose end rings no bell.
const turnPoll = 20 * time.Millisecond

// holdInTurn is hold, but waits for an isolated run, which has the lease only
// while it applies its result.
func (r *Run) holdInTurn(ctx context.Context, path string) error {
	for {
		err := r.hold(path)
		held, ok := errors.AsType[*journal.HeldError](err)
		if !ok {
			return err
		}
		if holder, missing := r.engine.Find(string(held.Holder)); missing != nil || !holder.Worktree {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(turnPoll):
		}
	}
}

// leaseHeld turns another run's lease into advice.
func leaseHeld(err error) error {
	if held, ok := errors.AsType[*journal.HeldError](err); ok {
		return &event.BlockedError{Missing: fmt.Sprintf("%s is at work in %s", held.Holder, held.Path), Remedy: "wait for it, cancel it, or use --worktree"}
	}
	return err
}
