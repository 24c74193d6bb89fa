package cli

import (
	"github.com/spf13/cobra"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
)

func (a *app) verify() *cobra.Command {
	var receipt string
	var rerun bool
	f := &orderFlags{request: delivery.Requested{Mode: delivery.Verify, Task: engine.VerifyTask}}
	cmd := a.starter(f, &cobra.Command{
		Use:   "verify",
		Short: "Run the checks and look for weakened tests, with no model",
		Long: "It compares the working tree with a base, whoever wrote the change. The checks must pass, every test of the base must\n" +
			"still run and agree with the new source, and the test runner must still be able to fail.\n" +
			"Without --check, --brief or a committed pawl.toml that names checks, pawl looks for the project's own.",
		Example: "  pawl verify\n  pawl verify --base main --may-change tests/test_price.py --junit /tmp/report.xml\n  pawl verify --receipt ~/Downloads/receipt.json --rerun",
		Args:    cobra.NoArgs,
	})
	f.addChecks(cmd)
	f.addBrief(cmd)
	f.addBase(cmd)
	cmd.Flags().StringVar(&receipt, "receipt", "", "tell whether the receipt in `FILE` is intact and describes this tree")
	cmd.Flags().BoolVar(&rerun, "rerun", false, "with --receipt, also run its checks again")
	for _, other := range []string{"base", "brief", "check", "may-change"} {
		cmd.MarkFlagsMutuallyExclusive("receipt", other)
	}
	compare := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if receipt == "" && rerun {
			return event.Usagef("--rerun needs --receipt FILE")
		}
		if receipt == "" {
			return compare(cmd, args)
		}
		order, err := f.order(a, cmd, nil)
		if err != nil {
			return err
		}
		claimed, err := a.audit(cmd.Context(), receipt)
		if err != nil || !rerun {
			return err
		}
		return a.rerun(cmd.Context(), order, claimed)
	}
	return cmd
}
