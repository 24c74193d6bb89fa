package cli

import (
	"github.com/spf13/cobra"

	"pawl/internal/demo"
)

func (a *app) demo() *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		Short:   "Watch a false \"done\" get caught, fixed and passed",
		Long:    "It is a whole run on a bundled example, and needs no key.\nThe model's turns are scripted; the cage, the checks and the journal are real.",
		Example: "  pawl demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			e, _, err := a.open()
			if err != nil {
				return err
			}
			run, err := demo.Begin(cmd.Context(), e)
			if err != nil {
				return err
			}
			a.err.Linef("This is a demo: the model's turns are scripted, and everything else is real.")
			a.err.Linef("The task is %q. The implementer will rewrite a test and claim success, and the reviewer will believe it.", run.Task)
			a.err.Linef("")
			if err := a.drive(cmd.Context(), run); err != nil {
				return err
			}
			a.err.Linef("Look closer with pawl log, show or diff, and the run %s.", run.ID)
			return nil
		},
	}
}
