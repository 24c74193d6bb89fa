package cli

import "github.com/spf13/cobra"

// surfaces adds the cockpit to root, and returns the commands beside it.
func (a *app) surfaces(*cobra.Command) []*cobra.Command { return []*cobra.Command{a.reportCommand()} }
