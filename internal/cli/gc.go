package cli

import (
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/event"
	"pawl/internal/text"
)

func (a *app) gc() *cobra.Command {
	var days int
	var dry bool
	cmd := &cobra.Command{
		Use:     "gc",
		Short:   "Delete old finished runs, with their snapshots",
		Long:    "A run that is deleted can no longer be shown or undone. One that can still be resumed is always kept.",
		Example: "  pawl gc --days 7",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if days < 0 || days > 100_000 {
				return event.Usagef("--days must be from 0 to 100000")
			}
			e, _, err := a.open()
			if err != nil {
				return err
			}
			c, err := e.Collect(time.Duration(days)*24*time.Hour, dry)
			if err != nil {
				return err
			}
			if a.json {
				return emit(a, c)
			}
			for _, run := range c.Removed {
				a.out.Linef("%s", run)
			}
			if count := text.Count(len(c.Removed), "run"); dry {
				a.err.Linef("That would delete %s, and keep %d unfinished.", count, c.Unfinished)
			} else {
				a.err.Linef("Deleted %s, freed %s of the journal, and kept %d unfinished.", count, text.Bytes(c.Freed), c.Unfinished)
			}
			return nil
		},
	}
	cmd.Flags().IntVar(&days, "days", 30, "keep the runs of the last `N` days")
	cmd.Flags().BoolVar(&dry, "dry-run", false, "only list what would be deleted")
	return cmd
}
