package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/ladder"
	"pawl/internal/note"
	"pawl/internal/rundir"
	"pawl/internal/view"
)

func (a *app) inbox() *cobra.Command {
	return a.onJournal(&cobra.Command{
		Use: "inbox", Short: "List the questions that wait for you", Example: "  pawl inbox",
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
	if s.Quote(ask.Text); len(ask.Options) > 0 {
		s.Quote("Options: " + strings.Join(ask.Options, " | "))
	}
	if !ask.Deadline.IsZero() {
		s.Quote("At " + ask.Deadline.Local().Format(time.DateTime) + " it goes on with: " + ask.Default)
	}
}

func (a *app) answer() *cobra.Command {
	return a.onJournal(&cobra.Command{
		Use: "answer ID TEXT", Short: "Answer a question", Example: "  pawl answer 42 \"Round half up\"", Args: cobra.MinimumNArgs(2),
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

// asker puts a run's questions on the terminal.
func (a *app) asker(live *view.Live) func(context.Context, ladder.Ask) {
	return func(ctx context.Context, ask ladder.Ask) {
		live.Pause()
		a.err.Linef("%s asks:", ask.Sender)
		showAsk(a.err, ask)
		for {
			words, err := a.prompt(ctx, "Your answer:")
			if err != nil {
				return
			}
			if _, err = a.engine.Answer(ask.ID, words); err == nil {
				return
			}
			a.err.Linef("%v", err)
		}
	}
}

func (a *app) steer() *cobra.Command {
	return a.onRun(&cobra.Command{
		Use: "steer RUN TEXT", Short: "Tell a run's roles something at their next step", Args: cobra.MinimumNArgs(2),
		Example: "  pawl steer round-half \"Leave the legacy module alone\"",
	}, func(_ context.Context, r *rundir.Record, args []string) error {
		return a.engine.Steer(r, strings.Join(args[1:], " "))
	})
}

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
		if err == nil && n == 0 && id != 0 {
			return event.Usagef("mail %d is not parked", id)
		}
		a.err.Linef("%d will be delivered again.", n)
		return err
	})
	cmd.Flags().StringVar(&retry, "retry", "", "give the mail with this `ID`, or all, a fresh start")
	return cmd
}

func (a *app) notes() *cobra.Command {
	var agent, add string
	var remove int64
	cmd := a.onJournal(&cobra.Command{
		Use: "notes", Short: "List or change what runs here are told to remember", Example: "  pawl notes --add \"The e2e tests need make seed first\"\n  pawl notes --remove 17",
	}, func(*cobra.Command, []string) error {
		e, subject, _ := a.open() // It is open.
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
	cmd.Flags().StringVar(&agent, "agent", "", "those of the agent called `NAME`")
	cmd.Flags().StringVar(&add, "add", "", "add `TEXT`")
	cmd.Flags().Int64Var(&remove, "remove", 0, "remove the note with this `ID`")
	return cmd
}
