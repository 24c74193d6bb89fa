package cli

import (
	"time"

	"github.com/spf13/cobra"

	"pawl/internal/bus"
	"pawl/internal/event"
	"pawl/internal/history"
	"pawl/internal/text"
)

func (a *app) watch() *cobra.Command {
	return a.onJournal(&cobra.Command{
		Use: "watch FILTER", Short: "Print events as they come", Args: cobra.ExactArgs(1),
		Long:    "FILTER is a topic, in which + stands for one segment and a final # for the rest.",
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
	flags.StringVar(&q.Topic, "topic", "", "only topics that match `FILTER`, in which + is one segment and a final # the rest")
	flags.StringVar(&q.Text, "text", "", "only events that hold all of these `WORDS`")
	flags.StringVar(&q.Sender, "sender", "", "only events from `SENDER`, such as human or package/notify")
	flags.StringVar(&q.Run, "run", "", "only events of `RUN`")
	flags.StringVar(&q.Role, "role", "", "only events from `ROLE`, such as reviewer")
	flags.StringVar(&q.Since, "since", "", "only events since `TIME`: RFC 3339, a date, or an age such as 2h")
	flags.StringVar(&q.Until, "until", "", "only events until `TIME`, written as for --since")
	flags.StringSliceVar(&q.Fields, "fields", nil, "print only these `FIELDS`, such as id,payload.text")
	flags.BoolVar(&q.Newest, "newest", false, "print the newest first")
	flags.IntVarP(&q.Limit, "limit", "n", 0, "print at most `N` events")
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
