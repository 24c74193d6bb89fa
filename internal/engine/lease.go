package engine

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/tool"
)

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

type leaseArgs struct {
	Path string `json:"path"`
}

func (s *stage) lease(_ context.Context, args leaseArgs) (tool.Result, error) {
	path := args.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.desk.Dir(), path)
	}
	path, err := filepath.EvalSymlinks(path)
	writable := append(s.grants.Values(policy.Write), s.desk.Dir())
	if err != nil || !slices.ContainsFunc(writable, func(top string) bool { return gate.Within(path, top) }) {
		return tool.Refusef("You can lease only a path that exists and that you may write. Create it first."), nil //nolint:nilerr // It is the model's mistake.
	}
	err = s.holdFor(s.thread, path)
	if held, ok := errors.AsType[*journal.HeldError](err); ok {
		return tool.Refusef("%v, and is read-only for you. Work elsewhere, or say that you could not.", held), nil
	}
	return refusal("Leased until your run ends.", err)
}
