package cli

import (
	"context"

	"github.com/spf13/cobra"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

func (a *app) resume() *cobra.Command {
	var f choiceFlags
	cmd := &cobra.Command{
		Use:   "resume [RUN]",
		Short: "Carry on with a run that was blocked, cancelled or killed",
		Long: "The run keeps its own models, brief and flags, except for those given here. One that met a limit goes on if that\n" +
			"is raised. A finished run gives the same result and exit code again.",
		Example: "  pawl resume\n  pawl resume --allow net=registries",
	}
	f.addAllow(cmd)
	f.addModels(cmd)
	// A verify or a caged command in between does not hide the run that waits.
	weighty := func(r *rundir.Record) bool {
		return r.Mode != delivery.Caged && (r.Mode != delivery.Verify || !r.Finished())
	}
	return a.onRunThat(weighty, cmd, func(ctx context.Context, record *rundir.Record, _ []string) error {
		choices, err := f.parse(a, cmd)
		if err != nil {
			return err
		}
		run, err := a.engine.Resume(record, choices)
		if err != nil {
			return err
		}
		return a.drive(ctx, run)
	})
}

func (a *app) cancel() *cobra.Command {
	running := func(r *rundir.Record) bool { return r.Journal().Claimed(r.ID) }
	return a.onRunThat(running, &cobra.Command{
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

// An undoing is what an undo does to one path.
type undoing struct {
	Path   tree.Path `json:"path"`
	Action string    `json:"action"`
}

func undoings(plan workspace.Plan) (list []undoing) {
	for _, path := range plan.Conflicts {
		list = append(list, undoing{path, "conflict"})
	}
	if len(list) > 0 {
		return list
	}
	for _, c := range plan.Changes {
		if !c.After.Exists() {
			list = append(list, undoing{c.Path, "delete"})
		} else {
			list = append(list, undoing{c.Path, "restore"})
		}
	}
	for _, path := range plan.Merged {
		list = append(list, undoing{path, "keep your edits in"})
	}
	for _, path := range plan.Skipped {
		list = append(list, undoing{path, "leave"})
	}
	return list
}

func (a *app) undo() *cobra.Command {
	var dry bool
	cmd := a.onRunThat((*rundir.Record).MayHaveWritten, &cobra.Command{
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
		for _, u := range undoings(plan) {
			if !a.json {
				a.out.Linef("%s %s", u.Action, u.Path)
			} else if err := emit(a, u); err != nil {
				return err
			}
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
