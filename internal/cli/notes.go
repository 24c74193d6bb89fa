package cli

import (
	"github.com/spf13/cobra"

	"pawl/internal/event"
	"pawl/internal/note"
)

func (a *app) notes() *cobra.Command {
	var agent, add string
	var remove int64
	cmd := a.onJournal(&cobra.Command{
		Use: "notes", Short: "List or change the notes that this workspace's runs are given", Example: "  pawl notes --add \"The e2e tests need make seed first\"\n  pawl notes --remove 17",
	}, func(*cobra.Command, []string) error {
		e, subject := a.engine, a.workspace
		if agent != "" {
			subject = "agent/" + agent
		}
		if add != "" || remove != 0 {
			secrets, err := e.Secrets()
			if err != nil {
				return err
			}
			return note.Write(e.Journal, event.Human, subject, secrets.String(add), event.ID(remove))
		}
		notes, err := note.List(e.Journal, subject)
		return listing(a, notes, err, "ID BY NOTE", func(n note.Note) []string { return []string{number(n.ID), string(n.By), n.Text} })
	})
	cmd.Flags().StringVar(&agent, "agent", "", "use the notes of the agent called `NAME` instead")
	cmd.Flags().StringVar(&add, "add", "", "add a note that says `TEXT`")
	cmd.Flags().Int64Var(&remove, "remove", 0, "remove the note with this `ID`")
	return cmd
}
