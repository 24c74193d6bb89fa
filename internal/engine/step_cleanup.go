package engine

import (
	"os"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/rundir"
	"pawl/internal/workspace"
)

const (
	removed     = "removed, and seen to be gone"
	maxProducts = 100 // that are listed one by one
)

func (r *Run) worktree() rundir.Resource {
	return rundir.Resource{Kind: "worktree", Identity: workspace.CopyDir(r.engine.Places, r.ID), Purpose: "the run's isolated copy"}
}

// cleanUp accounts for what a delivery has made. After a success it removes what
// is temporary; after anything else all of it stays, to be looked into.
func (r *Run) cleanUp(e delivery.Ended) error {
	if r.Mode != delivery.Deliver || r.workspace == nil || e.Status == delivery.Blocked || e.Status == delivery.Cancelled {
		return nil
	}
	var facts []event.Fact
	succeeded := e.ExitCode() == 0
	for i, p := range r.workspace.Products() {
		made := rundir.Resource{Kind: "output", Identity: string(p.Path), Purpose: "a command's ignored output", Fate: "kept"}
		if succeeded && p.Temporary && !r.Worktree {
			made.Fate = fate(r.workspace.Clean(r.thread, p.Path))
		}
		if i < maxProducts {
			facts = append(facts, made)
		}
	}
	if r.Worktree {
		made := r.worktree()
		made.Fate = "kept, to be looked into"
		if succeeded {
			err := workspace.DiscardCopy(r.engine.Places, r.ID)
			if _, gone := os.Lstat(made.Identity); err == nil && gone == nil {
				err = os.ErrExist
			}
			made.Fate = fate(err)
		}
		facts = append(facts, made)
	}
	return r.record(r.thread, facts...)
}

// fate reports a removal. One that fails spoils no delivery.
func fate(err error) string {
	if err != nil {
		return "could not be removed: " + err.Error()
	}
	return removed
}
