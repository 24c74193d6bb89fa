package engine

import (
	"errors"
	"fmt"

	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/rundir"
	"pawl/internal/workspace"
)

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
	r, err := e.takeOver(record, settings)
	if err != nil {
		return plan, err
	}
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
