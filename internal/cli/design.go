package cli

import (
	"github.com/spf13/cobra"

	"pawl/internal/delivery"
)

func (a *app) design() *cobra.Command {
	f := &orderFlags{request: delivery.Requested{Mode: delivery.Design}}
	cmd := a.starter(f, &cobra.Command{
		Use:   "design GOAL",
		Short: "Write a design document, and have it reviewed",
		Long: "The planner's model drafts a document, and the reviewer's model reviews it. At most two revisions follow.\n" +
			"The document goes to docs/design/. Once you have approved it, pawl run --design builds it.",
		Example: "  pawl design \"Support prices in several currencies\"\n  pawl design approve docs/design/currencies.md",
	})
	f.addAllow(cmd)
	f.addTask(cmd)
	var by string
	approve := a.onJournal(&cobra.Command{
		Use: "approve FILE", Short: "Approve a design, until its file changes", Example: "  pawl design approve docs/design/currencies.md", Args: cobra.ExactArgs(1),
	}, func(_ *cobra.Command, args []string) error {
		approval, err := a.engine.ApproveDesign(args[0], by)
		if err != nil {
			return err
		}
		if a.json {
			return emit(a, approval)
		}
		a.out.Linef("Approved %v. Build it with: pawl run --design %s", approval.Hash, args[0])
		return nil
	})
	a.addBy(approve, &by)
	cmd.AddCommand(approve)
	return cmd
}
