package cli

import (
	"github.com/spf13/cobra"

	"pawl/internal/cockpit"
)

// surfaces adds the cockpit to root, and returns the commands beside it.
func (a *app) surfaces(root *cobra.Command) []*cobra.Command {
	root.Long = root.Short + ".\n\nOn a terminal, pawl alone opens the cockpit: every run as it goes, and all that waits for you."
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if a.json || !a.out.Terminal || !a.interactive() {
			return cmd.Help()
		}
		e, workspace, err := a.open()
		if err != nil {
			return err
		}
		return cockpit.Run(cmd.Context(), e, workspace, a.stdin, a.out.Writer)
	}
	return []*cobra.Command{a.reportCommand()}
}
