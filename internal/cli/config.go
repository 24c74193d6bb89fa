package cli

import (
	"github.com/spf13/cobra"

	"pawl/internal/config"
	"pawl/internal/text"
)

func (a *app) config() *cobra.Command {
	return a.onJournal(&cobra.Command{
		Use: "config", Short: "Show each setting, and where it comes from", Example: "  pawl config",
	}, func(*cobra.Command, []string) error {
		settings, err := config.Load(a.engine.Places, a.workspace)
		if err != nil {
			return err
		}
		var table [][]string
		for _, origin := range settings.Origins() {
			if !a.json {
				table = append(table, []string{text.Line(origin.Key, 60), text.Line(origin.Value, 60), origin.Source})
			} else if err := emit(a, origin); err != nil {
				return err
			}
		}
		a.out.Table(table)
		return nil
	})
}
