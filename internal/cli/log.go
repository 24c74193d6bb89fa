package cli

import (
	"context"

	"github.com/spf13/cobra"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/rundir"
	"pawl/internal/view"
)

func (a *app) log() *cobra.Command {
	var follow, full bool
	cmd := a.onRun(&cobra.Command{
		Use: "log [RUN]", Short: "Show a run's transcripts and check runs", Example: "  pawl log -f",
	}, func(ctx context.Context, r *rundir.Record, _ []string) error {
		q, facts := journal.Query{Run: r.ID}, view.Logged()
		events := r.Journal().Events(q)
		if follow && r.Journal().Claimed(r.ID) {
			events = r.Events(ctx, 0)
		}
		for e, err := range events {
			var fact event.Fact
			if err == nil && a.json {
				err = emit(a, e)
			} else if err == nil {
				fact, err = facts.Read(e)
			}
			if err != nil {
				return err
			}
			a.out.Log(e, fact, full)
		}
		return nil
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the run ends")
	cmd.Flags().BoolVar(&full, "full", false, "show long messages and output whole")
	return cmd
}
