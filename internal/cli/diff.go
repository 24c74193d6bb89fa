package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"pawl/internal/rundir"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

func (a *app) diff() *cobra.Command {
	return a.onRun(&cobra.Command{
		Use: "diff [RUN]", Short: "Show what a run changed, without your own edits", Example: "  pawl diff | git apply --stat",
	}, func(_ context.Context, r *rundir.Record, _ []string) error {
		history, err := workspace.Load(r.Journal(), r.ID)
		if errors.Is(err, workspace.ErrNoBaseline) {
			return nil
		}
		if err != nil {
			return err
		}
		secrets, err := a.engine.Secrets(r.Workspace)
		if err != nil {
			return err
		}
		for _, c := range history.Changes() {
			diff, err := history.Diff(c)
			if err != nil {
				return err
			}
			diff = secrets.String(diff)
			if !a.json {
				a.out.Diff(diff)
			} else if err := emit(a, struct {
				Path   tree.Path `json:"path"`
				Change string    `json:"change"`
				Diff   string    `json:"diff"`
			}{c.Path, c.Verb(), diff}); err != nil {
				return err
			}
		}
		return nil
	})
}
