package engine

import (
	"context"
	"errors"
	"fmt"

	"pawl/internal/delivery"
	"pawl/internal/gate"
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
