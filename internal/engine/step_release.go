package engine

import (
	"context"
	"errors"
	"slices"

	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/policy"
)

const maxReleaseOutput = 1 << 20

func (r *Run) release(ctx context.Context) error {
	// The seal may be old, if the authorization took a while to come.
	if source, err := r.workspace.Source(ctx, r.thread); err != nil || source != r.Round().Matrix.Source {
		return errors.Join(err, r.seal(ctx))
	}
	return r.deploy(ctx, r.Frozen.Release.Run, delivery.Releasing{}, func(c check.Receipt) event.Fact { return delivery.Released(c) })
}

func (r *Run) rollBack(ctx context.Context) error {
	return r.deploy(ctx, r.Frozen.Release.Rollback, delivery.RollingBack{}, func(c check.Receipt) event.Fact { return delivery.RolledBack(c) })
}

// deploy runs one of the release's commands, once, in a view of the verified
// source and with the access that the brief names.
func (r *Run) deploy(ctx context.Context, command string, intent event.Fact, outcome func(check.Receipt) event.Fact) error {
	access, err := r.Frozen.Release.Access()
	if err != nil {
		return err
	}
	if err := vetGrants(access); err != nil {
		return &event.BlockedError{Missing: "the release cannot start: " + err.Error(), Remedy: "create it, then resume"}
	}
	return r.workspace.Granting(access, func() (err error) {
		view, err := r.workspace.View(ctx, r.thread, r.workspace.Hidden())
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, view.Close()) }()
		if err := r.record(r.thread, intent); err != nil {
			return err
		}
		receipt, output := check.Receipt{Command: command, Tree: check.Final, Source: r.workspace.Fingerprint(nil)}, gate.NewOutput(maxReleaseOutput)
		for i, step := range append(slices.Clone(r.Frozen.Setup), command) {
			receipt.Exit, err = view.Run(ctx, gate.Command{Argv: gate.Pipefail(step), Stdout: output, Timeout: r.Limits.CheckTimeout})
			if err != nil {
				return err
			}
			if i < len(r.Frozen.Setup) && receipt.Code != 0 {
				receipt.Setup = step
				break
			}
		}
		receipt.Output = r.thread.Keep(output.Take())
		return r.record(r.thread, outcome(receipt))
	})
}

// inReach runs a step of a release's review, which may reach the hosts that the
// release could, and nothing else of its access.
func (r *Run) inReach(do func() error) error {
	if r.Round().Attempt == 0 || len(r.Handoffs) <= r.Fixes {
		return do()
	}
	access, err := r.Frozen.Release.Access()
	if err != nil {
		return err
	}
	return r.workspace.Granting(slices.DeleteFunc(access, func(g policy.Grant) bool { return g.Kind != policy.Net }), do)
}
