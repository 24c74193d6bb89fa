package cli

import (
	"context"

	"github.com/spf13/cobra"

	"pawl/internal/rundir"
	"pawl/internal/view"
)

func (a *app) show() *cobra.Command {
	return a.onRun(&cobra.Command{
		Use: "show [RUN]", Short: "Show a run's stages, evidence and result", Example: "  pawl show --json",
	}, func(_ context.Context, r *rundir.Record, _ []string) error {
		if !a.json {
			a.out.Linef("%s", r.ID)
			live := view.NewLive(a.out)
			for _, entry := range r.Ledger {
				live.Entry(entry)
			}
			live.Pause()
		}
		if !r.Journal().Claimed(r.ID) {
			if err := r.Publish(); err != nil {
				return err
			}
		}
		return a.result(r)
	})
}

func (a *app) attach() *cobra.Command {
	return a.onRun(&cobra.Command{
		Use: "attach [RUN]", Short: "Follow a run to its end, and exit as it does", Example: "  pawl attach",
		Long: "Interrupting this stops only the watching; pawl cancel stops the run.",
	}, func(ctx context.Context, r *rundir.Record, _ []string) error {
		if isAway(r) {
			return a.await(ctx, a.fleet, r, false, "")
		}
		live := view.NewLive(a.err)
		err := r.Follow(ctx, a.teller(live), live.Event)
		if live.Pause(); err == nil {
			err = a.result(r)
		}
		if err != nil {
			return err
		}
		if r.Ended == nil {
			return exit(4)
		}
		return exitWith(r.Ended.ExitCode())
	})
}
