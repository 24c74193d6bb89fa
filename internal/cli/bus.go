package cli

import (
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/bus"
	"pawl/internal/event"
	"pawl/internal/history"
	"pawl/internal/schedule"
	"pawl/internal/text"
)

func (a *app) emit() *cobra.Command {
	var payload, key, at, cron string
	cmd := &cobra.Command{
		Use:     "emit TOPIC",
		Short:   "Send a message on in/, obs/ or signal/, now or on a schedule",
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

func (a *app) printID(id event.ID) error {
	if a.json {
		return emit(a, struct {
			ID event.ID `json:"id"`
		}{id})
	}
	if id != 0 {
		a.out.Linef("%d", id)
	}
	return nil
}

func parseID(word string) (event.ID, error) {
	id, err := strconv.ParseInt(word, 10, 64)
	if err != nil || id < 1 {
		return 0, event.Usagef("%q is no ID", word)
	}
	return event.ID(id), nil
}

func (a *app) schedules() *cobra.Command {
	var cancel int64
	cmd := a.onJournal(&cobra.Command{
		Use: "schedules", Short: "List the mail that is scheduled", Example: "  pawl schedules --cancel 12",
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

func (a *app) watch() *cobra.Command {
	return a.onJournal(&cobra.Command{
		Use: "watch FILTER", Short: "Print events as they come", Args: cobra.ExactArgs(1),
		Long:    "In a filter, + stands for one segment and a final # for the rest.",
		Example: "  pawl watch 'obs/#'\n  pawl watch 'signal/#' --json",
	}, func(cmd *cobra.Command, args []string) error {
		filter, err := event.ParseFilter(args[0])
		if err != nil {
			return err
		}
		watcher, err := bus.Watch(a.engine.Journal, filter)
		if err != nil {
			return err
		}
		defer watcher.Close()
		a.err.Linef("Watching %s.", filter)
		for e, err := range watcher.Events(cmd.Context()) {
			if err == nil {
				err = a.printEvent(e, history.Query{})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (a *app) history() *cobra.Command {
	var q history.Query
	cmd := a.onJournal(&cobra.Command{
		Use: "history", Short: "Search every event and transcript",
		Example: "  pawl history --topic 'in/#' --since 24h\n  pawl history --role reviewer --text rounding --fields at,payload.text --json",
	}, func(cmd *cobra.Command, _ []string) error {
		if q.Run != "" {
			record, err := a.engine.Find(q.Run)
			if err != nil {
				return err
			}
			q.Run = string(record.ID)
		}
		for e, err := range history.Events(cmd.Context(), a.engine.Journal, history.Everything(), q) {
			if err == nil {
				err = a.printEvent(e, q)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	flags := cmd.Flags()
	flags.StringVar(&q.Topic, "topic", "", "a `FILTER`, in which + is one segment and a final # the rest")
	flags.StringVar(&q.Text, "text", "", "`WORDS` that must all occur")
	flags.StringVar(&q.Sender, "sender", "", "such as human or package/notify")
	flags.StringVar(&q.Run, "run", "", "the `ID` of a run")
	flags.StringVar(&q.Role, "role", "", "such as reviewer")
	flags.StringVar(&q.Since, "since", "", "a `TIME`: RFC 3339, a date, or an age such as 2h")
	flags.StringVar(&q.Until, "until", "", "a `TIME`")
	flags.StringSliceVar(&q.Fields, "fields", nil, "print only these, such as id,payload.text")
	flags.BoolVar(&q.Newest, "newest", false, "newest first")
	flags.IntVarP(&q.Limit, "limit", "n", 0, "at most `N` events")
	flags.StringVar(&q.Cursor, "cursor", "", "go on past the event with this `ID`")
	return cmd
}

func (a *app) printEvent(e event.Event, q history.Query) error {
	switch {
	case a.json:
		return emit(a, q.Project(e))
	case len(q.Fields) > 0:
		a.out.Linef("%s", q.Project(e))
	default:
		a.out.Linef("%d %s %s %s %s", e.ID, e.At.Local().Format(time.DateTime), e.Topic, e.Sender, text.Line(string(e.Payload), 300))
	}
	return nil
}

// onJournal completes a command that needs the engine open.
func (a *app) onJournal(cmd *cobra.Command, do func(*cobra.Command, []string) error) *cobra.Command {
	if cmd.Args == nil {
		cmd.Args = cobra.NoArgs
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if _, _, err := a.open(); err != nil {
			return err
		}
		return do(cmd, args)
	}
	return cmd
}

// listing prints items, unless getting them failed: as JSON, or in a table.
func listing[T any](a *app, items []T, err error, header string, row func(T) []string) error {
	table := [][]string{strings.Fields(header)}
	for _, item := range items {
		if err == nil && a.json {
			err = emit(a, item)
		}
		table = append(table, row(item))
	}
	if err == nil && !a.json && len(items) > 0 {
		a.out.Table(table)
	} else if err == nil && !a.json {
		a.err.Linef("None.")
	}
	return err
}

func number[N ~int | ~int64](n N) string { return strconv.FormatInt(int64(n), 10) }
