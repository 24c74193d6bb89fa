package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/config"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/fleet"
	"pawl/internal/gate"
	"pawl/internal/policy"
)

func (a *app) worker() *cobra.Command {
	var w fleet.Worker
	var f choiceFlags
	var from fleetFlags
	var drain time.Duration
	var release []string
	cmd := a.onJournal(&cobra.Command{
		Use:   "worker --fleet URL",
		Short: "Take runs from a fleet, and drive them here",
		Long: "The runs use this machine's keys, settings and grants, and a submitter can add none.\n" +
			"On SIGTERM it takes no more and finishes those that it has. A second signal hands them to other workers.",
		Example: "  pawl worker --fleet nats://localhost --cap 4 --label go --allow net=registries",
	}, func(cmd *cobra.Command, _ []string) error {
		choices, err := f.parse(a, cmd)
		if err != nil {
			return err
		}
		settings, err := config.User(a.engine.Places)
		if err != nil {
			return err
		}
		if !cmd.Flags().Changed("cap") {
			w.Cap = settings.Limits.Runs
		}
		if w.Cap < 1 || drain < 0 {
			return event.Usagef("--cap must be at least 1, and --drain at least 0")
		}
		if err := (engine.House{Grants: choices.Grants}).Vet(settings); err != nil {
			return err
		}
		for _, word := range release {
			grant, err := policy.ParseGrant(word, "", a.engine.Places.Home)
			if err != nil {
				return err
			}
			w.Release = append(w.Release, grant)
		}
		if w.Labels, err = fleet.ParseLabels(from.labels...); err != nil {
			return err
		}
		if host, _ := os.Hostname(); w.Name == "" { // The process's ID will do.
			w.Name = fmt.Sprint(host, "/", os.Getpid())
		}
		if w.Fleet, err = fleet.Dial(cmd.Context(), from.url, gate.Getenv(a.environ)); err != nil {
			return err
		}
		defer w.Fleet.Close()
		w.Engine, w.Grants, w.Tell = a.engine, choices.Grants, a.workerLog()
		return work(cmd.Context(), &w, drain)
	})
	f.addAllow(cmd)
	flags := cmd.Flags()
	flags.Lookup("allow").Usage = "allow every run `WHAT`, as pawl run --allow does, except for commit (repeatable)"
	flags.StringVar(&from.url, "fleet", "", "the `URL` of the fleet's NATS server")
	flags.StringArrayVar(&release, "allow-release", nil, "let a brief's [release] table name `WHAT`, which no role gets:\nwrite=PATH, read=PATH, net=HOST or env=NAME")
	flags.StringSliceVar(&from.labels, "label", nil, "also take the runs that need the label `NAME`")
	flags.IntVar(&w.Cap, "cap", 0, "drive at most `N` runs at once (default limits.runs)")
	flags.StringVar(&w.Name, "name", "", "this worker's `NAME` in the logs of runs (default HOST/PID)")
	flags.DurationVar(&drain, "drain", 30*time.Minute, "after SIGTERM, hand over what has not ended in this `TIME`")
	_ = cmd.MarkFlagRequired("fleet") // It has just been added.
	return cmd
}

// work drains when accepting ends, and hands over after drain or another signal.
func work(accepting context.Context, w *fleet.Worker, drain time.Duration) error {
	ctx, handOver := context.WithCancel(context.WithoutCancel(accepting))
	defer handOver()
	defer context.AfterFunc(accepting, func() {
		again, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		w.Tell("", "draining")
		select {
		case <-again.Done():
		case <-time.After(drain):
		}
		handOver()
	})()
	return w.Work(ctx, accepting)
}

func (a *app) workerLog() func(event.RunID, string) {
	var mu sync.Mutex
	return func(run event.RunID, news string) {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case a.json:
			_ = emit(a, struct { // A worker goes on without its log.
				Type string      `json:"type"`
				At   time.Time   `json:"at"`
				Run  event.RunID `json:"run,omitempty"`
				News string      `json:"news"`
			}{"worker", time.Now().UTC(), run, news})
		case run == "":
			a.err.Linef("%s %s", time.Now().Format(time.DateTime), news)
		default:
			a.err.Linef("%s %s %s", time.Now().Format(time.DateTime), run, news)
		}
	}
}
