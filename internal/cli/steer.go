package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/event"
	"pawl/internal/rundir"
)

func (a *app) steer() *cobra.Command {
	return a.onRun(&cobra.Command{
		Use: "steer RUN TEXT", Short: "Tell a run's roles something at their next step",
		Long:    "The role at work hears it, and so does each later one. The brief stays as it is.",
		Args:    cobra.MinimumNArgs(2),
		Example: "  pawl steer round-half \"Leave the legacy module alone\"",
	}, func(_ context.Context, r *rundir.Record, args []string) error {
		return a.engine.Steer(r, strings.Join(args[1:], " "))
	})
}

func (a *app) cancel() *cobra.Command {
	running := func(r *rundir.Record) bool { return r.Journal().Claimed(r.ID) }
	return a.onRunThat(running, "that is at work, or else its latest", &cobra.Command{
		Use: "cancel [RUN]", Short: "Stop a run that is at work, or give up one that waits", Example: "  pawl cancel",
	}, func(_ context.Context, r *rundir.Record, _ []string) error {
		if err := a.engine.Cancel(r); err != nil {
			return err
		}
		if a.json {
			return emit(a, struct {
				Run event.RunID `json:"cancelling"`
			}{r.ID})
		}
		a.out.Linef("Cancelling %s.", r.ID)
		return nil
	})
}
