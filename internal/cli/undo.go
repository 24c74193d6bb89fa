package cli

import (
	"context"

	"github.com/spf13/cobra"

	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

func (a *app) undo() *cobra.Command {
	var dry bool
	cmd := a.onRunThat((*rundir.Record).MayHaveWritten, "that changed a file", &cobra.Command{
		Use:   "undo [RUN]",
		Short: "Take back a run's changes, and nothing else",
		Long: "Edits that you have made since are merged. If one conflicts, nothing is changed.\n" +
			"A second undo of the same run puts its changes back.",
		Example: "  pawl undo --dry-run\n  pawl undo",
	}, func(ctx context.Context, r *rundir.Record, _ []string) error {
		plan, err := a.engine.Undo(ctx, r, dry)
		if err != nil {
			return err
		}
		if err := a.listPlan(plan, undoSteps); err != nil {
			return err
		}
		switch count := text.Count(len(plan.Changes), "path"); {
		case len(plan.Conflicts) > 0:
			a.err.Linef("Nothing was changed: your later edits overlap those of %s. pawl diff shows its side.", r.ID)
			return exit(3)
		case len(plan.Changes) == 0:
			a.err.Linef("%s has left nothing to take back.", r.ID)
		case dry:
			a.err.Linef("That would change %s.", count)
		case plan.Redo:
			a.err.Linef("Put the changes of %s back, in %s.", r.ID, count)
		default:
			a.err.Linef("Undid %s, in %s. Another pawl undo puts them back.", r.ID, count)
		}
		return nil
	})
	cmd.Flags().BoolVar(&dry, "dry-run", false, "only list what would change")
	return cmd
}

func undoSteps(plan workspace.Plan) (list []pathStep) {
	for _, c := range plan.Changes {
		if !c.After.Exists() {
			list = append(list, pathStep{c.Path, "delete"})
		} else {
			list = append(list, pathStep{c.Path, "restore"})
		}
	}
	for _, path := range plan.Merged {
		list = append(list, pathStep{path, "keep your edits in"})
	}
	for _, path := range plan.Skipped {
		list = append(list, pathStep{path, "leave"})
	}
	return list
}

// A pathStep is what an undo or an apply does to one path.
type pathStep struct {
	Path   tree.Path `json:"path"`
	Action string    `json:"action"`
}

// listPlan prints a plan's conflicts, or if it has none its steps.
func (a *app) listPlan(plan workspace.Plan, steps func(workspace.Plan) []pathStep) error {
	var list []pathStep
	for _, path := range plan.Conflicts {
		list = append(list, pathStep{path, "conflict"})
	}
	if len(list) == 0 {
		list = steps(plan)
	}
	for _, step := range list {
		if !a.json {
			a.out.Linef("%s %s", step.Action, step.Path)
		} else if err := emit(a, step); err != nil {
			return err
		}
	}
	return nil
}
