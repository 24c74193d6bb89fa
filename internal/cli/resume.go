package cli

import (
	"context"

	"github.com/spf13/cobra"

	"pawl/internal/delivery"
	"pawl/internal/rundir"
)

func (a *app) resume() *cobra.Command {
	var f choiceFlags
	cmd := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Carry on with a run that was blocked, cancelled or killed",
		Long: "The run keeps its own models, brief and flags, except for those given here. One that met a limit goes on if you\n" +
			"raise it. A finished run gives the same result and exit code again.",
		Example: "  pawl resume\n  pawl resume --allow net=registries",
	}
	f.addAllow(cmd)
	f.addModels(cmd)
	// A verify or a caged command in between does not hide the run that waits.
	weighty := func(r *rundir.Record) bool {
		return r.Mode != delivery.Caged && (r.Mode != delivery.Verify || !r.Finished())
	}
	return a.onRunThat(weighty, "that is not a cage or a finished verify", cmd, func(ctx context.Context, record *rundir.Record, _ []string) error {
		choices, err := f.parse(a, cmd)
		if err != nil {
			return err
		}
		if isAway(record) {
			return a.requeue(ctx, record, choices)
		}
		run, err := a.engine.Resume(record, choices)
		if err != nil {
			return err
		}
		return a.drive(ctx, run)
	})
}
