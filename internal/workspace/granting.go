package workspace

import (
	"cmp"
	"context"

	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/policy"
)

// Granting calls do, and gives the views that are opened meanwhile more grants.
// No role may be at work in the workspace itself.
func (w *Workspace) Granting(more policy.Grants, do func() error) error {
	w.wider.Store(w.gate.With(more))
	defer w.wider.Store(nil)
	return do()
}

func (w *Workspace) openView(ctx context.Context, thread *journal.Thread) (*gate.Cage, error) {
	return cmp.Or(w.wider.Load(), w.gate).Cage(ctx, thread, w.fence(true))
}
