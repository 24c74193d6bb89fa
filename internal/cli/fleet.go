package cli

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/event"
	"pawl/internal/fleet"
	"pawl/internal/journal"
	"pawl/internal/rundir"
)

// redial is how long a command that stays open waits after it has lost a fleet.
const redial = 5 * time.Second

// A newsNeed is what a command needs of the fleets' runs.
type newsNeed uint8

const (
	reads   newsNeed = 1 << iota // their news before it starts
	names                        // its first argument is a run
	follows                      // their news for as long as it lasts
)

func newsNeeded(command string) newsNeed {
	switch command {
	case "ls", "inbox", "answer", "history":
		return reads
	case "show", "diff", "report", "attach", "resume", "cancel", "steer", "waive", "attest", "undo", "apply":
		return reads | names
	case "log":
		return reads | names | follows
	case "pawl", "watch", "serve", "mcp", "acp":
		return follows
	default:
		return 0
	}
}

// fleetFlags say which fleet, and which of its workers.
type fleetFlags struct {
	url    string
	labels []string
}

func (f *fleetFlags) addSubmitting(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.url, "fleet", "", "send the work to the fleet at the NATS `URL`")
	cmd.Flags().StringSliceVar(&f.labels, "label", nil, "with --fleet, use only a worker that has the label `NAME`")
}

// open returns a client, which the caller has to close.
func (f *fleetFlags) open(ctx context.Context, a *app, named bool) (*fleet.Client, error) {
	if named && f.url == "" {
		return nil, event.Usagef("--fleet needs the URL of a NATS server")
	}
	e, _, err := a.open()
	if err != nil {
		return nil, err
	}
	return fleet.Open(ctx, e, f.url)
}

// withFleetNews has a command see a fleet's runs as it does this machine's, if it
// has need of them.
func (a *app) withFleetNews(cmd *cobra.Command) {
	need := newsNeeded(cmd.Name())
	if need == 0 {
		return
	}
	var f fleetFlags
	cmd.Flags().StringVar(&f.url, "fleet", "", "include the runs that others have sent to the fleet at the NATS `URL`")
	local := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.HasParent() && (a.json || !a.out.Terminal) {
			return local(cmd, args) // It prints the help.
		}
		client, err := f.open(cmd.Context(), a, cmd.Flags().Changed("fleet"))
		if err != nil {
			return err
		}
		defer client.Close()
		var name string
		if need&names != 0 && len(args) > 0 {
			name = args[0]
		}
		if err := a.catchUp(cmd.Context(), client, need, f.url != "", name); err != nil {
			return err
		}
		if follow := cmd.Flags().Lookup("follow"); need&follows != 0 && (follow == nil || follow.Changed) {
			defer keepUp(cmd.Context(), client)()
		}
		a.fleet = client
		return local(cmd, args)
	}
}

// catchUp fetches the news of the live runs and of the one called name, or else
// of all in a fleet that the user has named. Only then is it a fault if the fleet
// cannot be reached.
func (a *app) catchUp(ctx context.Context, client *fleet.Client, need newsNeed, named bool, name string) error {
	e, workspace := a.engine, a.workspace
	if named {
		remotes, err := client.Discover(ctx, name, workspace)
		if err != nil {
			return err
		}
		return client.Sync(ctx, remotes...)
	}
	if need&reads == 0 {
		return nil
	}
	remotes, err := e.Journal.Remotes()
	if err != nil {
		return err
	}
	remotes = slices.DeleteFunc(remotes, func(remote journal.Remote) bool {
		if name == "" {
			return !remote.Live
		}
		if !strings.HasPrefix(string(remote.ID), name) {
			return true
		}
		record, err := rundir.Load(e.Journal, remote.Run)
		return err == nil && !remote.Live && record.Final(record.Terms)
	})
	if err := client.Sync(ctx, remotes...); err != nil && ctx.Err() == nil {
		a.err.Linef("pawl: this may be out of date: %v", err)
	}
	return ctx.Err()
}

// keepUp follows the live runs in the background, until stop is called.
func keepUp(ctx context.Context, client *fleet.Client) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var following sync.WaitGroup
	following.Go(func() {
		for ctx.Err() == nil {
			_ = client.Follow(ctx) // The command has this machine's runs to show meanwhile.
			select {
			case <-ctx.Done():
			case <-time.After(redial):
			}
		}
	})
	return func() { cancel(); following.Wait() }
}

// isAway reports whether a run is a fleet's.
func isAway(r *rundir.Record) bool {
	remote, _ := r.Journal().Remote(r.ID) // The next read meets the same fault.
	return remote.Address != ""
}
