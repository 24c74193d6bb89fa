package check

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"pawl/internal/runner"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// briefRun is how long a check may take that gains more from a view which is
// ready than from the caches which the baseline's run leaves.
const briefRun = 2 * time.Second

// An opening is a view that is being opened while another is in use.
type opening struct {
	source tree.Hash
	wait   func() (*view, error)
}

// anticipate starts to open a view that a rule will probably ask for.
func (b *bench) anticipate(ctx context.Context, name Tree, patch workspace.Patch) {
	if _, begun := b.ahead[name]; !begun {
		o := opening{b.workspace.Fingerprint(patch), sync.OnceValues(func() (*view, error) { return b.open(ctx, name, patch) })}
		b.ahead[name] = o
		go o.wait() //nolint:errcheck // Whoever takes the view gets the error.
	}
}

// take returns the view of a tree, which has served no command.
func (b *bench) take(ctx context.Context, r Receipt, patch workspace.Patch) (*view, error) {
	if o, begun := b.ahead[r.Tree]; begun && o.source == r.Source {
		delete(b.ahead, r.Tree)
		return o.wait()
	}
	return b.open(ctx, r.Tree, patch)
}

// abandon closes the views that were opened ahead and never taken.
func (b *bench) abandon() (err error) {
	for name, o := range b.ahead {
		if v, failure := o.wait(); failure == nil { // Nobody needs the view, so its fault is nobody's.
			err = errors.Join(err, v.Close())
		}
		delete(b.ahead, name)
	}
	return err
}

// prepare opens, while the final source is being tried, the views that follow it.
func (s *subject) prepare(ctx context.Context) {
	if !s.guarded() || len(s.changes) == 0 || len(s.setup) > 0 {
		return
	}
	undo := revert(s.changes, everything)
	if !s.knows(s.receipt(Baseline, s.Run, undo).Key) {
		s.anticipate(ctx, Baseline, undo)
	}
	settled := slices.ContainsFunc(s.earlier, func(r Receipt) bool {
		return r.Command == s.Run && (r.Tree == Canary && r.Source == s.matrix.Source || r.Tree == Baseline && r.Code == 0 && len(r.Runners) == 0 || len(r.Runners) > 0 && !runner.Plantable(r.Runners))
	})
	if s.loadable() && !settled {
		s.anticipate(ctx, Canary, nil)
	}
}
