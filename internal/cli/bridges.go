package cli

import "github.com/spf13/cobra"

// bridges returns the commands for other agents, editors and git.
func (a *app) bridges() []*cobra.Command { return nil }
