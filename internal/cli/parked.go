package cli

import (
	"github.com/spf13/cobra"

	"pawl/internal/event"
	"pawl/internal/journal"
)

func (a *app) parked() *cobra.Command {
	var retry string
	cmd := a.onJournal(&cobra.Command{
		Use: "parked", Short: "List the mail that could not be delivered, or retry it", Example: "  pawl parked --retry all",
	}, func(*cobra.Command, []string) (err error) {
		if retry == "" {
			parked, err := a.engine.Journal.Parked()
			return listing(a, parked, err, "ID MAILBOX ATTEMPTS WHY", func(d journal.Delivery) []string {
				return []string{number(d.Mail.ID), string(d.Mailbox), number(d.Attempts), d.Reason}
			})
		}
		var id event.ID
		if retry != "all" {
			if id, err = parseID(retry); err != nil {
				return err
			}
		}
		n, err := a.engine.Journal.Retry(id, "")
		if err != nil {
			return err
		}
		if n == 0 && id != 0 {
			return event.Usagef("mail %d is not parked", id)
		}
		a.err.Linef("%d will be delivered again.", n)
		return nil
	})
	cmd.Flags().StringVar(&retry, "retry", "", "deliver the mail with this `ID` again, or with \"all\" all of it")
	return cmd
}
