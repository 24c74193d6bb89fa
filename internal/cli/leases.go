package cli

import (
	"github.com/spf13/cobra"

	"pawl/internal/journal"
)

func (a *app) leases() *cobra.Command {
	return a.onJournal(&cobra.Command{
		Use: "leases", Short: "List the paths that runs have reserved for writing", Example: "  pawl leases",
	}, func(*cobra.Command, []string) error {
		leases, err := a.engine.Journal.Leases()
		return listing(a, leases, err, "HOLDER PATH", func(l journal.Lease) []string { return []string{string(l.Holder), l.Path} })
	})
}
