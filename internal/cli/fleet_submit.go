package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/fleet"
	"pawl/internal/journal"
	"pawl/internal/rundir"
	"pawl/internal/tree"
	"pawl/internal/view"
)

// submitting teaches run to send its task to a fleet.
func (a *app) submitting(cmd *cobra.Command, f *orderFlags) {
	var to fleetFlags
	to.addSubmitting(cmd)
	here := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case cmd.Flags().Changed("fleet"):
			return a.submit(cmd, f, to, args)
		case len(to.labels) > 0:
			return event.Usagef("--label needs --fleet")
		default:
			return here(cmd, args)
		}
	}
}

func (a *app) submit(cmd *cobra.Command, f *orderFlags, to fleetFlags, args []string) error {
	for _, local := range []string{"design", "from", "worktree"} {
		if cmd.Flags().Changed(local) {
			return event.Usagef("--%s does not go with a fleet", local)
		}
	}
	ctx := cmd.Context()
	order, err := f.order(a, cmd, args)
	if err != nil {
		return err
	}
	client, err := to.open(ctx, a, true)
	if err != nil {
		return a.cutOff(nil, err)
	}
	defer client.Close()
	task, err := client.Check(order, to.labels)
	if err != nil {
		return err
	}
	source, err := client.Upload(ctx, order.Workspace)
	if err != nil {
		return a.cutOff(nil, err)
	}
	records, err := client.Submit(ctx, source, task)
	if err != nil {
		return a.cutOff(nil, err)
	}
	if f.detach {
		return a.detached(records...)
	}
	a.err.Linef("Queued %s.", records[0].ID)
	return a.await(ctx, client, records[0], true, f.junit)
}

// cutOff returns err. If that blocks, it first prints the result that ends the
// output of --json. record is nil where no run has been queued.
func (a *app) cutOff(record *rundir.Record, err error) error {
	if !a.json || !errors.As(err, new(*event.BlockedError)) {
		return err
	}
	result := rundir.Result{Type: "result", Ended: delivery.State{}.Ending(delivery.Blocked, err.Error())}
	if record != nil {
		result = record.Result(record.Ending(delivery.Blocked, err.Error()))
	}
	result.Changed = []tree.Path{}
	return errors.Join(err, emit(a, result))
}

// detached prints the IDs of runs that this process does not wait for.
func (a *app) detached(records ...*rundir.Record) error {
	for _, record := range records {
		if err := a.printDetached(record.ID); err != nil {
			return err
		}
	}
	a.err.Linef("Queued. pawl ls shows how things stand, and pawl attach follows a run.")
	return nil
}

// await shows a fleet's run until it ends, and exits as it does. If this process
// has queued it, an interrupt cancels it.
func (a *app) await(ctx context.Context, client *fleet.Client, record *rundir.Record, queued bool, junit string) error {
	live, told, seen := view.NewLive(a.err), 0, record.Last()
	tell := a.teller(live)
	err := client.Await(ctx, []*rundir.Record{record}, func(int, bool) {
		for ; told < len(record.Ledger); told++ {
			tell(record.Ledger[told])
		}
		for e, err := range record.Journal().Events(journal.Query{Run: record.ID, After: seen}) {
			if err == nil { // Await meets the same fault.
				seen = e.ID
				live.Event(e)
			}
		}
	})
	if live.Pause(); ctx.Err() != nil && queued {
		return a.recall(record)
	}
	if err != nil {
		return a.cutOff(record, err)
	}
	if record.Ended == nil {
		return errors.New("the fleet has let go of the run without an end; pawl resume queues it again")
	}
	if junit != "" {
		if err := writeJUnit(junit, record); err != nil {
			return err
		}
	}
	if err := a.result(record); err != nil {
		return err
	}
	if record.Ended.ExitCode() == 0 {
		a.err.Linef("pawl apply %s brings the change into your tree.", record.ID)
	}
	return exitWith(record.Ended.ExitCode())
}

// recall cancels the runs that are live, after an interrupt.
func (a *app) recall(records ...*rundir.Record) error {
	for _, record := range records {
		if err := a.engine.Cancel(record); err != nil && record.Journal().Claimed(record.ID) {
			return err
		}
	}
	a.err.Linef("Cancelled what had not ended. pawl resume queues a run again.")
	return exit(130)
}

// requeue is resume for a fleet's run.
func (a *app) requeue(ctx context.Context, record *rundir.Record, choices engine.Choices) error {
	queued, err := a.fleet.Resume(ctx, record, choices)
	if err != nil {
		return a.cutOff(record, err)
	}
	return a.await(ctx, a.fleet, record, queued, "")
}
