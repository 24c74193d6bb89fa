package cli

import "github.com/spf13/cobra"

// fleet teaches root's commands about fleets, and returns the fleet's own.
func (a *app) fleet(*cobra.Command) []*cobra.Command { return []*cobra.Command{a.batch()} }
