package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/delivery"
	"pawl/internal/gate"
	"pawl/internal/tree"
)

func (a *app) cage() *cobra.Command {
	f := &orderFlags{request: delivery.Requested{Mode: delivery.Caged}}
	cmd := &cobra.Command{
		Use:     "cage [flags] -- CMD...",
		Short:   "Run one command in the cage, pawl's sandbox",
		Long:    "pawl passes on the command's output and exit code, and lists on stderr what it changed.\npawl undo takes that back.",
		Example: "  pawl cage --allow net=registries -- npm install",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, argv []string) error {
			order, err := f.order(a, cmd, []string{"cage " + strings.Join(argv, " ")})
			if err != nil {
				return err
			}
			e, _, err := a.open()
			if err != nil {
				return err
			}
			run, err := e.Begin(order)
			if err != nil {
				return err
			}
			outliveReader()
			exit, report, err := run.Command(cmd.Context(), gate.Command{Argv: argv, Stdin: a.stdin, Stdout: a.out, Stderr: a.err})
			if err = errors.Join(err, run.Close()); err != nil {
				return err
			}
			a.tellPaths("changed", run.Ended.Changed)
			a.tellPaths("put back your uncommitted", slices.Compact(slices.Sorted(slices.Values(report.Restored))))
			a.tellPaths("could not save your", report.Lost)
			for _, host := range exit.Denied {
				a.err.Linef("pawl: refused %s; open it with --allow net=%[1]s", host)
			}
			if exit.Stopped != "" {
				a.err.Linef("pawl: stopped the command because %s", exit.Stopped)
			}
			return exitWith(exit.Code)
		},
	}
	cmd.Flags().SetInterspersed(false)
	f.addAllow(cmd)
	f.addMayRemove(cmd)
	return cmd
}

func (a *app) tellPaths(what string, paths []tree.Path) {
	const most = 50
	for _, path := range paths[:min(len(paths), most)] {
		a.err.Linef("pawl: %s %s", what, path)
	}
	if len(paths) > most {
		a.err.Linef("pawl: and %d more", len(paths)-most)
	}
}
