package engine

import (
	"context"
	"errors"
	"slices"

	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/tree"
)

// trial begins a run for do alone, and leaves no trace of it.
func (e *Engine) trial(dir string, request delivery.Requested, do func(*Run) error) error {
	r, err := e.Begin(Order{Workspace: dir, Requested: request})
	if err != nil {
		return err
	}
	return errors.Join(do(r), r.discard(), r.Close())
}

// Fingerprint returns the source state of a workspace.
func (e *Engine) Fingerprint(ctx context.Context, dir string) (source tree.Hash, err error) {
	err = e.trial(dir, delivery.Requested{Mode: delivery.Caged, Task: "fingerprint"}, func(r *Run) error {
		if err := r.openGate(); err != nil {
			return err
		}
		if err := r.capture(ctx); err != nil {
			return err
		}
		source = r.Baseline.Source
		return nil
	})
	return source, err
}

// TryChecks runs a workspace's checks on it as it is.
func (e *Engine) TryChecks(ctx context.Context, dir string) (checks []delivery.Verification, err error) {
	err = e.trial(dir, delivery.Requested{Mode: delivery.Verify, Task: "Try the checks"}, func(r *Run) error {
		ended, err := r.Drive(ctx)
		if err != nil {
			return err
		}
		standing := r.Standing()
		if len(standing) == 0 {
			return errors.New(ended.Reason)
		}
		checks = slices.DeleteFunc(standing[0].Verification, func(v delivery.Verification) bool { return v.Status == check.NotApplicable })
		return nil
	})
	return checks, err
}
