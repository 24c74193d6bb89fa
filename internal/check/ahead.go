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

// quickRun is the longest that a check may take for views opened ahead to pay.
// After a slower run on the baseline they are dropped, since a view opened later
// starts with the toolchain caches that the run has filled.
const quickRun = 2 * time.Second

// A pendingView is a view that is being opened while another is in use.
type pendingView struct {
	source tree.Hash
	wait   func() (*view, error)
}

// openAhead starts to open a view that a rule will probably ask for.
func (e *executor) openAhead(ctx context.Context, name Tree, patch workspace.Patch) {
	if _, begun := e.ahead[name]; !begun {
		o := pendingView{e.workspace.Fingerprint(patch), sync.OnceValues(func() (*view, error) { return e.openView(ctx, name, patch) })}
		e.ahead[name] = o
		go o.wait() //nolint:errcheck // Whoever takes the view gets the error.
	}
}

// takeView returns an unused view of a tree: the one opened ahead, or else a new
// one.
func (e *executor) takeView(ctx context.Context, r Receipt, patch workspace.Patch) (*view, error) {
	if o, begun := e.ahead[r.Tree]; begun && o.source == r.Source {
		delete(e.ahead, r.Tree)
		return o.wait()
	}
	return e.openView(ctx, r.Tree, patch)
}

// closeUntaken closes the views that were opened ahead and never taken.
func (e *executor) closeUntaken() (err error) {
	for name, o := range e.ahead {
		if v, failure := o.wait(); failure == nil { // Nobody needs the view, so its fault is nobody's.
			err = errors.Join(err, v.Close())
		}
		delete(e.ahead, name)
	}
	return err
}

// openNextViews opens, while the final source is being tried, the views that follow it.
func (ce *checkExam) openNextViews(ctx context.Context) {
	if !ce.tamperRulesApply() || len(ce.changes) == 0 || len(ce.setup) > 0 {
		return
	}
	undo := revert(ce.changes, everything)
	if !ce.knows(ce.receipt(Baseline, ce.Run, undo).Key) {
		ce.openAhead(ctx, Baseline, undo)
	}
	needsNoCanary := slices.ContainsFunc(ce.earlier, func(r Receipt) bool {
		planted := r.Tree == Canary && r.Source == ce.matrix.Source
		noRunner := r.Tree == Baseline && r.Code == 0 && len(r.Runners) == 0
		unplantable := len(r.Runners) > 0 && !runner.Plantable(r.Runners)
		return r.Command == ce.Run && (planted || noRunner || unplantable)
	})
	if ce.changesCode() && !needsNoCanary {
		ce.openAhead(ctx, Canary, nil)
	}
}
