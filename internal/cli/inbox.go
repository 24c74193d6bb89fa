package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/ladder"
	"pawl/internal/view"
)

func (a *app) inbox() *cobra.Command {
	return a.onJournal(&cobra.Command{
		Use: "inbox", Short: "List the questions that wait for you",
		Long:    "They are those of every workspace. Reply with pawl answer.",
		Example: "  pawl inbox",
	}, func(*cobra.Command, []string) error {
		asks, err := a.engine.Asks().Inbox()
		if err != nil || a.json || len(asks) == 0 {
			return listing(a, asks, err, "", func(ladder.Ask) []string { return nil })
		}
		for _, ask := range asks {
			a.out.Linef("%d, from %s of %s:", ask.ID, ask.Sender, ask.Run)
			showAsk(a.out, ask)
		}
		return nil
	})
}

func showAsk(s view.Screen, ask ladder.Ask) {
	s.Quote(ask.Text)
	if len(ask.Options) > 0 {
		s.Quote("Options: " + strings.Join(ask.Options, " | "))
	}
	if !ask.Deadline.IsZero() {
		s.Quote("At " + ask.Deadline.Local().Format(time.DateTime) + " it goes on with: " + ask.Default)
	}
}

func (a *app) answer() *cobra.Command {
	return a.onJournal(&cobra.Command{
		Use: "answer ID TEXT", Short: "Answer a run's question",
		Long:    "ID is the number that pawl inbox shows. pawl resume then carries on with the run, unless a process is waiting for it.",
		Example: "  pawl answer 42 \"Round half up\"", Args: cobra.MinimumNArgs(2),
	}, func(_ *cobra.Command, args []string) error {
		id, err := parseID(args[0])
		if err != nil {
			return err
		}
		ask, err := a.engine.Answer(id, strings.Join(args[1:], " "))
		if err != nil {
			return err
		}
		if a.json {
			return emit(a, ask)
		}
		a.err.Linef("Answered. Unless pawl serve is running, carry on with: pawl resume %s", ask.Run)
		return nil
	})
}
