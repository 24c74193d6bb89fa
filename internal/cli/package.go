package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/config"
	"pawl/internal/packages"
)

func (a *app) install() *cobra.Command {
	return a.onJournal(&cobra.Command{
		Use: "package NAME", Short: "Copy one of pawl's own packages to your settings", Example: "  pawl package notify",
		Args: cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs), ValidArgs: packages.Examples(),
		Long: "The packages are " + strings.Join(packages.Examples(), " and ") + ". They tell you when a run has a question or is in trouble,\nand serve as examples. A package does nothing until pawl approve allows it.",
	}, func(_ *cobra.Command, args []string) error {
		settings, err := config.User(a.engine.Places)
		if err != nil {
			return err
		}
		dir, err := a.engine.Shelf(settings).Install(args[0])
		if err == nil {
			a.out.Linef("Read and adapt %s, then run: pawl approve %s", dir, args[0])
		}
		return err
	})
}
