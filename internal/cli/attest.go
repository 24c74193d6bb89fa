package cli

import (
	"context"

	"github.com/spf13/cobra"

	"pawl/internal/brief"
	"pawl/internal/delivery"
	"pawl/internal/rundir"
)

func (a *app) waive() *cobra.Command {
	var waiver delivery.Waiver
	cmd := a.onRun(&cobra.Command{
		Use:     "waive RUN CHECK --reason TEXT",
		Short:   "Let a run go on without a check that needs a device or host",
		Long:    "CHECK is the ID of such a check in the brief; no other can be waived. It stays unverified. pawl resume carries on.",
		Example: "  pawl waive round-half V2 --reason \"No phone here; go ahead\"",
		Args:    cobra.ExactArgs(2),
	}, func(_ context.Context, r *rundir.Record, args []string) error {
		waiver.Check = brief.CheckID(args[1])
		if err := a.engine.Waive(r, waiver); err != nil {
			return err
		}
		a.err.Linef("Waived %s, which stays unverified. pawl resume carries on.", waiver.Check)
		return nil
	})
	cmd.Flags().StringVar(&waiver.Reason, "reason", "", "`TEXT` that says why the run may go on without it")
	a.addBy(cmd, &waiver.By)
	return cmd
}

func (a *app) attest() *cobra.Command {
	var attestation delivery.Attestation
	var files []string
	cmd := a.onRun(&cobra.Command{
		Use:     "attest RUN CHECK --observed TEXT",
		Short:   "Report a check that you ran on a device or host",
		Long:    "CHECK is its ID in the brief, and pawl inbox lists its steps. pawl resume then has a reviewer weigh your report.",
		Example: "  pawl attest round-half V2 --build 1.4.0+17 --observed \"The receipt shows 0.01\" --file receipt.png",
		Args:    cobra.ExactArgs(2),
	}, func(_ context.Context, r *rundir.Record, args []string) error {
		attestation.Check = brief.CheckID(args[1])
		if err := a.engine.Attest(r, attestation, files); err != nil {
			return err
		}
		a.err.Linef("Recorded. pawl resume has a reviewer weigh it.")
		return nil
	})
	cmd.Flags().StringVar(&attestation.Observed, "observed", "", "`TEXT` that says what you saw")
	cmd.Flags().StringVar(&attestation.Build, "build", "", "the `NAME` of the build that you ran")
	cmd.Flags().BoolVar(&attestation.Failed, "failed", false, "report that the check failed")
	cmd.Flags().StringArrayVar(&files, "file", nil, "attach `FILE` as evidence")
	a.addBy(cmd, &attestation.By)
	return cmd
}
