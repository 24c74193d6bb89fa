package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/rundir"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// Export checks an order that another machine is to carry out. It returns the
// request without terms, which are that machine's to set, and an ID that no
// other machine will choose.
func (e *Engine) Export(o Order) (event.RunID, delivery.Requested, error) {
	settings, err := config.User(e.Places)
	if err != nil {
		return "", o.Requested, err
	}
	o.Mode, o.Choices = delivery.Verify, Choices{} // It has no role, so no model is looked for here.
	r, err := e.request(o, settings, e.redactor(settings, o.Workspace))
	r.Mode, r.Checks, r.ProjectChecks, r.Terms, r.RunsDir = delivery.Deliver, slices.Concat(r.Checks, r.ProjectChecks), nil, delivery.Terms{}, ""
	return event.RunID(slug(r.Task) + "-" + stamp(time.Now()) + "-" + strings.ToLower(rand.Text()[:6])), r, err
}

// None reports whether c says nothing.
func (c Choices) None() bool {
	return c.Model == "" && len(c.Roles) == 0 && len(c.Grants) == 0 && c.MaxSteps == 0 && c.MaxCost == 0
}

// Final reports whether a run has a result that resuming it with c cannot change.
func (c Choices) Final(r *rundir.Record) bool { return r.Final(c.over(r.Terms, r.Roles())) }

// Pack packs a workspace for another machine, also without what masks name.
func (e *Engine) Pack(ctx context.Context, dir string, masks []string, put func(tree.Hash, []byte) error) (workspace.Parcel, error) {
	settings, err := e.Settings(dir)
	if err != nil {
		return workspace.Parcel{}, err
	}
	a := e.authority(settings)
	a.Run, a.Workspace, a.Masks = event.RunID("pack "+dir), dir, slices.Concat(a.Masks, masks)
	g, err := gate.New(a, e.redactor(settings))
	if err != nil {
		return workspace.Parcel{}, err
	}
	parcel, err := workspace.Pack(ctx, g, put)
	return parcel, errors.Join(err, g.Close())
}

// ErrUnsound means that a run's receipt does not bear out its result.
var ErrUnsound = errors.New("its receipt does not hold")

// Bring applies the passing result of a run on another machine to its workspace,
// once its receipt holds. It changes nothing if dry is set or the plan that
// it returns has conflicts.
func (e *Engine) Bring(record *rundir.Record, dry bool) (plan workspace.Plan, err error) {
	settings, err := config.User(e.Places)
	if err != nil {
		return plan, err
	}
	claim, err := e.claim(record)
	if err != nil {
		return plan, err
	}
	r := e.newRun(claim, record, settings)
	defer func() { err = errors.Join(err, r.Close()) }()
	result, err := r.audit()
	if err != nil {
		return plan, err
	}
	if err := r.hold(r.Workspace); err != nil {
		return plan, leaseHeld(err)
	}
	r.grants, r.Limits = nil, settings.Limits // The other machine's terms mean nothing here.
	if err := r.openGate(); err != nil {
		return plan, err
	}
	return result.Bring(r.gate, r.thread, dry)
}

// audit takes nothing from the run's last word: the verdict is judged again from
// the receipts, and the source is computed again from the changes.
func (r *Run) audit() (result workspace.Result, err error) {
	if r.Ended == nil || r.Ended.ExitCode() != 0 {
		return result, event.Usagef("%s is %s, and only a pass is applied; pawl diff shows what it has changed", r.ID, r.Condition())
	}
	history, err := workspace.Load(r.Journal(), r.ID)
	if err == nil {
		result, err = history.Result()
	}
	if err != nil {
		return result, fmt.Errorf("%w: %w", ErrUnsound, err)
	}
	receipt := r.Receipt()
	if len(receipt.Reviews) == 0 {
		return result, fmt.Errorf("%w: it has no review", ErrUnsound)
	}
	for _, review := range receipt.Reviews {
		if review.Verdict != delivery.Pass || review.Source != result.Source() || review.Source != receipt.Source {
			return result, fmt.Errorf("%w: %s says %s of source %s, and the changes make source %s", ErrUnsound, review.Name(), review.Verdict, review.Source.Short(), result.Source().Short())
		}
	}
	for _, exhibit := range receipt.Evidence {
		if _, err := r.Journal().Blob(exhibit.Hash); err != nil {
			return result, fmt.Errorf("%w: %s: %w", ErrUnsound, exhibit.Path, err)
		}
	}
	return result, nil
}
