package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/engine"
	"pawl/internal/policy"
	"pawl/internal/rundir"
	"pawl/internal/text"
)

// open returns the engine, and the canonical workspace.
func (a *app) open() (*engine.Engine, string, error) {
	workspace, err := engine.Workspace(a.dir)
	if err != nil || a.engine != nil {
		return a.engine, workspace, err
	}
	if a.engine, err = engine.Open(a.environ); err != nil {
		return nil, "", err
	}
	a.workspace = workspace
	if lost := a.engine.Journal.Lost(); lost > 0 {
		a.err.Linef("pawl: the journal has lost its last %s; the runs that were at work may repeat a step", text.Count(lost, "event"))
	}
	return a.engine, workspace, nil
}

// onJournal completes a command that needs the engine open.
func (a *app) onJournal(cmd *cobra.Command, do func(*cobra.Command, []string) error) *cobra.Command {
	if cmd.Args == nil {
		cmd.Args = cobra.NoArgs
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if _, _, err := a.open(); err != nil {
			return err
		}
		return do(cmd, args)
	}
	return cmd
}

// onRun completes a command whose first argument is a run, by default the latest.
func (a *app) onRun(cmd *cobra.Command, do func(ctx context.Context, record *rundir.Record, args []string) error) *cobra.Command {
	return a.onRunThat(nil, "", cmd, do)
}

// onRunThat is onRun where the default is the latest run that suits, if one does.
// which says that in the help, after "latest".
func (a *app) onRunThat(suits func(*rundir.Record) bool, which string, cmd *cobra.Command, do func(context.Context, *rundir.Record, []string) error) *cobra.Command {
	cmd.Long = strings.TrimSpace(cmd.Long + "\n\nRUN is an ID that pawl ls lists, or the start of one.")
	if cmd.Args == nil {
		cmd.Args = cobra.MaximumNArgs(1)
		cmd.Long += "\n" + strings.TrimSpace("The default is this workspace's latest "+which) + "."
	}
	cmd.ValidArgsFunction = a.completeRun
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e, workspace, err := a.open()
		if err != nil {
			return err
		}
		var record *rundir.Record
		if len(args) > 0 {
			record, err = e.Find(args[0])
		} else if record, err = e.Latest(workspace, suits); err != nil {
			record, err = e.Latest(workspace, nil)
		}
		if err != nil {
			return err
		}
		return do(cmd.Context(), record, args)
	}
	return cmd
}

func (a *app) completeRun(_ *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	if e, workspace, err := a.open(); err == nil && len(args) == 0 {
		runs, _ := e.Journal.Runs() // Completion has no way to complain.
		for _, run := range runs {
			if policy.Within(workspace, run.Workspace) {
				ids = append(ids, string(run.ID))
			}
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
