package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/workspace"
)

func (a *app) apply() *cobra.Command {
	var dry bool
	var f choiceFlags
	cmd := &cobra.Command{
		Use:   "apply [RUN]",
		Short: "Bring a fleet's passing result into your tree",
		Long: "It checks the run's receipt, and merges the change with your edits since. If one conflicts, nothing is changed.\n" +
			"If the tree then differs from the one that passed, the run's checks run again here. pawl undo takes it back.",
		Example: "  pawl apply round-half",
	}
	f.addAllow(cmd)
	cmd.Flags().BoolVar(&dry, "dry-run", false, "only list what would change")
	return a.onRunThat(isAway, "that went to a fleet", cmd, func(ctx context.Context, r *rundir.Record, _ []string) error {
		choices, err := f.parse(a, cmd)
		if err != nil {
			return err
		}
		if !isAway(r) {
			return event.Usagef("%s ran on this machine, so there is nothing to bring; pawl resume applies what waits in a worktree", r.ID)
		}
		plan, err := a.engine.Bring(r, dry)
		if errors.Is(err, engine.ErrUnsound) {
			a.err.Linef("Nothing was changed. As for %s, %v.", r.ID, err)
			return exit(3)
		}
		if err == nil {
			err = a.listPlan(plan, applySteps)
		}
		switch {
		case err != nil:
			return err
		case len(plan.Conflicts) > 0:
			a.err.Linef("Nothing was changed: your edits conflict with those of %s. pawl diff shows its side; set yours aside, and apply again.", r.ID)
			return exit(3)
		case dry:
			a.err.Linef("That would change %s.", text.Count(len(plan.Changes), "path"))
			return nil
		}
		return a.verifyApplied(ctx, r, choices)
	})
}

// verifyApplied runs a run's checks again, unless its receipt is of this very tree.
func (a *app) verifyApplied(ctx context.Context, r *rundir.Record, choices engine.Choices) error {
	source, err := a.engine.Fingerprint(ctx, r.Workspace)
	if err != nil {
		return err
	}
	if source != r.Ended.Source {
		a.err.Linef("Applied. Your tree has moved on, so the checks run again; pawl undo %s takes the change back.", r.ID)
		return a.start(ctx, engine.Recheck(r, choices))
	}
	a.err.Linef("Applied. Your tree is the one that passed: source %s.", source.Short())
	if !a.json {
		return nil
	}
	return errors.Join(r.Publish(), a.result(r))
}

func applySteps(plan workspace.Plan) (steps []pathStep) {
	for _, c := range plan.Changes {
		steps = append(steps, pathStep{c.Path, c.Verb()})
	}
	return steps
}
