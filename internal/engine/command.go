package engine

import (
	"context"
	"errors"
	"fmt"

	"pawl/internal/delivery"
	"pawl/internal/gate"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// Command runs the one command of a run in the mode delivery.Caged, and ends it.
func (r *Run) Command(ctx context.Context, cmd gate.Command) (exit gate.Exit, report workspace.Report, err error) {
	ctx, stop := r.listen(ctx)
	defer stop()
	if ctx, err = r.authorize(ctx); err == nil {
		err = r.openGate()
	}
	if err == nil {
		err = r.capture(ctx)
	}
	if err != nil {
		return exit, report, errors.Join(err, r.discard())
	}
	desk, err := r.workspace.Enter(ctx, r.thread, r.MayRemove)
	if err != nil {
		return exit, report, err
	}
	report, failure := desk.Do(ctx, func() (err error) {
		exit, err = desk.Run(ctx, cmd)
		return err
	})
	ctx = context.WithoutCancel(ctx)
	last, err := desk.Settle(ctx)
	if err = errors.Join(err, desk.Close(ctx)); err == nil {
		err = r.end(r.Ending(delivery.Answered, fmt.Sprintf("The command ended with exit %d. Nothing was checked.", exit.Code)))
	}
	return exit, report.Add(last), errors.Join(failure, err)
}

// Fingerprint returns the source state of a workspace.
func (e *Engine) Fingerprint(ctx context.Context, dir string) (_ tree.Hash, err error) {
	r, err := e.Begin(Order{Workspace: dir, Requested: delivery.Requested{Mode: delivery.Caged, Task: "fingerprint"}})
	if err != nil {
		return tree.Hash{}, err
	}
	defer func() { err = errors.Join(err, r.discard(), r.Close()) }()
	if err = r.openGate(); err == nil {
		err = r.capture(ctx)
	}
	if err != nil {
		return tree.Hash{}, err
	}
	return r.Baseline.Source, nil
}
