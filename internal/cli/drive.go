package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/gate"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/view"
)

func (a *app) start(ctx context.Context, order engine.Order) error {
	head := gate.Begin(order.Workspace)
	defer head.Close()
	e, _, err := a.open()
	if err != nil {
		return err
	}
	run, err := e.Begin(order)
	if err != nil {
		return err
	}
	run.HeadStart = head
	return a.drive(ctx, run)
}

// drive shows a run until it ends, and closes it.
func (a *app) drive(ctx context.Context, run *engine.Run) error {
	outliveReader()
	live := view.NewLive(a.err)
	run.Committed, run.Entered = live.Event, a.teller(live)
	if a.interactive() {
		run.Confirm, run.Ask = a.confirmer(live), a.asker(live)
	}
	_, err := run.Drive(ctx)
	live.Pause()
	if err = errors.Join(err, run.Close()); err != nil {
		return err
	}
	if junit := run.Origin.JUnit; junit != "" && !isAway(run.Record) {
		if err := writeJUnit(junit, run.Record); err != nil {
			return err
		}
	}
	if err := a.result(run.Record); err != nil {
		return err
	}
	return exitWith(run.Ended.ExitCode())
}

// outliveReader keeps a closed pipe from killing a pawl that has a run to see through.
func outliveReader() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// teller returns what shows a line of the ledger.
func (a *app) teller(live *view.Live) func(rundir.Entry) {
	if !a.json {
		return live.Entry
	}
	return func(e rundir.Entry) {
		_ = emit(a, struct { // The result will meet the same fault.
			Type string `json:"type"`
			rundir.Entry
		}{"ledger", e})
	}
}

// result prints how a run stands. What an exec prints on stdout is its answer.
func (a *app) result(record *rundir.Record) error {
	result := record.Outcome()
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

func writeJUnit(path string, record *rundir.Record) error {
	report, err := view.JUnit(record)
	if err != nil {
		return err
	}
	return gate.Export(path, report)
}
