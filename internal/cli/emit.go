package cli

import (
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/bus"
	"pawl/internal/event"
	"pawl/internal/schedule"
)

func (a *app) emit() *cobra.Command {
	var payload, key, at, cron string
	cmd := &cobra.Command{
		Use:   "emit TOPIC",
		Short: "Send a message, now or on a schedule",
		Long: "TOPIC starts with in/ for mail that waits until it is handled, signal/ for urgent mail, or obs/ for news\n" +
			"that only pawl watch hears.\n" +
			"Mail and schedules are handled while pawl serve runs.",
		Example: "  pawl emit in/agent/triage --payload '{\"text\": \"Why is main red?\"}'\n  pawl emit in/agent/triage --cron '0 7 * * 1-5'",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if payload == "-" {
				if payload, err = readAll(cmd.Context(), a.stdin, event.MaxPayload); err != nil {
					return err
				}
			}
			e, _, err := a.open()
			if err != nil {
				return err
			}
			secrets, err := e.Secrets()
			if err != nil {
				return err
			}
			draft := bus.Draft{Topic: args[0], Payload: secrets.Bytes([]byte(payload)), Key: key}
			if at != "" || cron != "" {
				return a.schedule(draft, at, cron)
			}
			sent, err := bus.Publish(e.Journal.Thread("", event.Human), nil, 0, draft)
			if err != nil {
				return err
			}
			if sent.Duplicate {
				a.err.Linef("That key was used by event %d, so nothing was sent.", sent.ID)
			}
			return a.printID(sent.ID)
		},
	}
	cmd.Flags().StringVar(&payload, "payload", "{}", "the message's `JSON`, or - for stdin")
	cmd.Flags().StringVar(&key, "key", "", "send nothing if this topic has had `KEY` before")
	cmd.Flags().StringVar(&at, "at", "", "send once at `TIME`: RFC 3339, or a delay such as 90m")
	cmd.Flags().StringVar(&cron, "cron", "", "send whenever the cron `EXPRESSION` says")
	cmd.MarkFlagsMutuallyExclusive("at", "cron")
	return cmd
}

func (a *app) schedule(draft bus.Draft, at, cron string) error {
	plan := schedule.Plan{To: event.Topic(draft.Topic), Payload: draft.Payload, Cron: cron}
	if delay, err := time.ParseDuration(at); err == nil {
		plan.At = time.Now().Add(delay)
	} else if plan.At, err = time.Parse(time.RFC3339, at); err != nil && at != "" {
		return event.Usagef("--at takes a time such as 2027-03-01T09:00:00Z, or a delay such as 90m")
	}
	id, err := schedule.Open(a.engine.Journal).Set(plan, draft.Key)
	if err != nil {
		return err
	}
	return a.printID(id)
}

func (a *app) schedules() *cobra.Command {
	var cancel int64
	cmd := a.onJournal(&cobra.Command{
		Use: "schedules", Short: "List or cancel what pawl emit has scheduled", Example: "  pawl schedules --cancel 12",
	}, func(*cobra.Command, []string) error {
		calendar := schedule.Open(a.engine.Journal)
		if cancel != 0 {
			return calendar.Cancel(event.ID(cancel))
		}
		list, err := calendar.List()
		return listing(a, list, err, "ID NEXT CRON TOPIC", func(s schedule.Schedule) []string {
			return []string{number(s.ID), s.Next.Local().Format(time.DateTime), s.Cron, string(s.To)}
		})
	})
	cmd.Flags().Int64Var(&cancel, "cancel", 0, "end the schedule with this `ID`")
	return cmd
}
