package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/gate"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/view"
)

func (a *app) run() *cobra.Command {
	f := &orderFlags{request: delivery.Requested{Mode: delivery.Deliver}}
	cmd := a.starter(f, &cobra.Command{
		Use:   "run TASK",
		Short: "Deliver a change, and prove it",
		Long: "A planner writes the criteria and checks before any edit. An implementer works in a cage, pawl runs the checks\n" +
			"itself, and an independent reviewer reads the change. At most two fixes follow. TASK may be - for stdin.",
		Example: "  pawl run \"Round half a cent up\"\n  pawl run --check 'make lint' --max-cost 5 --file task.md",
	})
	f.addTask(cmd)
	f.addBrief(cmd)
	f.addMayRemove(cmd)
	cmd.Flags().BoolVar(&f.request.Confirm, "confirm", false, "approve or edit the brief before any work starts")
	cmd.Flags().BoolVar(&f.request.Worktree, "worktree", false, "work in an isolated copy, and apply the result on a pass")
	return cmd
}

func (a *app) review() *cobra.Command {
	f := &orderFlags{request: delivery.Requested{Mode: delivery.Inspect, Task: "The change is correct, complete, and breaks nothing that worked."}}
	cmd := a.starter(f, &cobra.Command{
		Use:     "review [TASK]",
		Short:   "Check and review the working tree, and change nothing",
		Example: "  pawl review --base main \"Round half a cent up\"",
	})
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
	f.addTask(cmd)
	f.addMayRemove(cmd)
	return cmd
}

// starter completes a command that starts a run and sees it to its end.
func (a *app) starter(f *orderFlags, cmd *cobra.Command) *cobra.Command {
	f.addChecks(cmd)
	if cmd.Args == nil {
		cmd.Args = cobra.MaximumNArgs(1)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		order, err := f.order(a, cmd, args)
		if err != nil {
			return err
		}
		return a.start(cmd.Context(), order, f.junit)
	}
	return cmd
}

func (a *app) start(ctx context.Context, order engine.Order, junit string) error {
	e, _, err := a.open()
	if err != nil {
		return err
	}
	run, err := e.Begin(order)
	if err != nil {
		return err
	}
	return a.drive(ctx, run, junit)
}

// drive shows a run until it ends, and closes it.
func (a *app) drive(ctx context.Context, run *engine.Run, junit string) error {
	live := view.NewLive(a.err)
	run.Observe(live.Event)
	if run.Entered = live.Entry; a.json {
		run.Entered = func(e rundir.Entry) {
			_ = emit(a, struct { // The result will meet the same fault.
				Type string `json:"type"`
				rundir.Entry
			}{"ledger", e})
		}
	}
	if a.interactive() {
		run.Confirm = a.confirmer(live)
	}
	_, err := run.Drive(ctx)
	live.Pause()
	if err = errors.Join(err, run.Close()); err != nil {
		return err
	}
	if junit != "" {
		report, err := view.JUnit(run.Record)
		if err == nil {
			err = gate.Export(junit, report)
		}
		if err != nil {
			return err
		}
	}
	if err := a.result(run.Record); err != nil {
		return err
	}
	return exitWith(run.Ended.ExitCode())
}

// result prints how a run stands. What an exec prints on stdout is its answer.
func (a *app) result(record *rundir.Record) error {
	result := view.ResultOf(record)
	switch {
	case a.json:
		return emit(a, result)
	case record.Mode == delivery.Exec:
		_, err := a.out.Write([]byte(text.Plain(result.Answer) + "\n"))
		a.err.Result(record)
		return err
	default:
		a.out.Result(record)
		return nil
	}
}
