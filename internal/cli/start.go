package cli

import (
	"github.com/spf13/cobra"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/rundir"
)

func (a *app) run() *cobra.Command {
	f := &orderFlags{request: delivery.Requested{Mode: delivery.Deliver}}
	cmd := a.starter(f, &cobra.Command{
		Use:   "run TASK",
		Short: "Deliver a change, and prove it",
		Long: "A planner writes the brief, which holds the criteria and checks, before any edit. An implementer works in a cage,\n" +
			"pawl runs the checks itself, and an independent reviewer reads the change. At most two fixes follow.\n" +
			"The change is left uncommitted in your workspace, and pawl undo takes it back. TASK may be - for stdin.",
		Example: "  pawl run \"Round half a cent up\"\n  pawl run --check 'make lint' --max-cost 5 --file task.md",
	})
	f.addChecks(cmd)
	f.addTask(cmd)
	f.addBrief(cmd)
	f.addMayRemove(cmd)
	cmd.Flags().BoolVar(&f.request.Confirm, "confirm", false, "approve or edit the brief before any work starts")
	cmd.Flags().StringVar(&f.design, "design", "", "build the approved design in `FILE`, and keep its criteria")
	cmd.Flags().StringVar(&f.from, "from", "", "start from the brief and the open findings of `RUN`; TASK is your feedback")
	_ = cmd.RegisterFlagCompletionFunc("from", a.completeRun) // The flag exists.
	cmd.Flags().BoolVar(&f.request.Worktree, "worktree", false, "work in an isolated copy, and apply the result on a pass")
	a.submitting(cmd, f)
	return cmd
}

func (a *app) review() *cobra.Command {
	f := &orderFlags{request: delivery.Requested{Mode: delivery.Inspect, Task: engine.ReviewTask}}
	cmd := a.starter(f, &cobra.Command{
		Use:   "review [TASK]",
		Short: "Check and review the working tree, and change nothing",
		Long: "pawl does what verify does, and then a model reviews the change. TASK says what the change is meant to do.\n" +
			"Without --base, the change is your uncommitted work.",
		Example: "  pawl review --base main \"Round half a cent up\"",
	})
	f.addChecks(cmd)
	f.addTask(cmd)
	f.addBrief(cmd)
	f.addBase(cmd)
	return cmd
}

func (a *app) exec() *cobra.Command {
	f := &orderFlags{request: delivery.Requested{Mode: delivery.Exec}}
	cmd := a.starter(f, &cobra.Command{
		Use:     "exec PROMPT",
		Short:   "Run one caged agent, with no brief or review",
		Long:    "The agent's answer goes to stdout. If it changed the source, the checks decide the exit code.",
		Example: "  pawl exec \"Where are prices rounded?\"",
	})
	f.addChecks(cmd)
	f.addTask(cmd)
	f.addMayRemove(cmd)
	cmd.Flags().BoolVarP(&f.carryOn, "continue", "c", false, "go on from this workspace's last exec")
	return cmd
}

// starter completes a command that starts a run and sees it to its end.
func (a *app) starter(f *orderFlags, cmd *cobra.Command) *cobra.Command {
	if cmd.Args == nil {
		cmd.Args = cobra.MaximumNArgs(1)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		order, err := f.order(a, cmd, args)
		if err != nil {
			return err
		}
		if order.Follows, err = a.followed(f, order); err != nil {
			return err
		}
		if f.detach {
			return a.detach(order)
		}
		return a.start(cmd.Context(), order)
	}
	return cmd
}

// followed returns the run that an order continues, if it does.
func (a *app) followed(f *orderFlags, order engine.Order) (event.RunID, error) {
	if f.from == "" && !f.carryOn {
		return "", nil
	}
	e, _, err := a.open()
	if err != nil {
		return "", err
	}
	var earlier *rundir.Record
	if f.carryOn {
		earlier, err = e.Latest(order.Workspace, func(r *rundir.Record) bool { return r.Mode == delivery.Exec })
	} else {
		earlier, err = e.Find(f.from)
	}
	if err != nil {
		return "", err
	}
	if earlier.Workspace != order.Workspace {
		return "", event.Usagef("%s worked in %s; continue it there", earlier.ID, earlier.Workspace)
	}
	return earlier.ID, nil
}

func (a *app) detach(order engine.Order) error {
	e, _, err := a.open()
	if err != nil {
		return err
	}
	id, err := e.Detach(order)
	if err != nil {
		return err
	}
	if err := a.printDetached(id); err != nil || a.json {
		return err
	}
	a.err.Linef("It runs on its own. pawl attach follows it.")
	return nil
}

func (a *app) printDetached(id event.RunID) error {
	if a.json {
		return emit(a, struct {
			Type string      `json:"type"`
			Run  event.RunID `json:"run"`
		}{"detached", id})
	}
	a.out.Linef("%s", id)
	return nil
}
