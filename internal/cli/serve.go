package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/history"
	"pawl/internal/journal"
	"pawl/internal/web"
)

func (a *app) serve() *cobra.Command {
	var drain bool
	var port int
	cmd := a.onJournal(&cobra.Command{
		Use:   "serve",
		Short: "Deliver mail, and serve web pages of your runs",
		Long: "It hands mail to your agents and packages, sends what is scheduled, and resumes runs whose questions are answered.\n" +
			"It prints the address of web pages that show your runs, on the loopback only. No run needs it to start.",
		Example: "  pawl serve\n  pawl serve --drain",
	}, func(cmd *cobra.Command, _ []string) error {
		settings, err := config.User(a.engine.Places)
		if err == nil {
			err = a.survey()
		}
		if err != nil {
			return err
		}
		shelf := a.engine.Shelf(settings)
		dispatcher := a.engine.Dispatcher(settings, shelf)
		if drain {
			err = dispatcher.Drain(cmd.Context())
		} else {
			group, ctx := errgroup.WithContext(cmd.Context())
			group.Go(func() error { return dispatcher.Serve(ctx) })
			group.Go(func() error { return a.listen(ctx, port) })
			group.Go(func() error { history.KeepIndexed(ctx, a.engine.Journal); return nil })
			err = group.Wait()
		}
		if errors.Is(err, journal.ErrDispatching) {
			return &event.BlockedError{Missing: "another pawl serve is running", Remedy: "leave the mail to it"}
		}
		return errors.Join(err, shelf.Close())
	})
	cmd.Flags().BoolVar(&drain, "drain", false, "handle what is pending, without HTTP, and exit")
	cmd.Flags().IntVar(&port, "port", 7295, "listen on `PORT`; 0 for any free one")
	return cmd
}

// listen serves HTTP until ctx ends.
func (a *app) listen(ctx context.Context, port int) error {
	token, err := history.Token(a.engine.Places.State)
	if err != nil {
		return err
	}
	listener, err := gate.Listen(ctx, port)
	if err != nil {
		return &event.BlockedError{Missing: err.Error(), Remedy: "choose another with --port"}
	}
	mux := http.NewServeMux()
	mux.Handle("/query", history.Handler(a.engine.Journal, token))
	mux.Handle("/", web.Handler(a.engine, token))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if url := fmt.Sprintf("http://%s/?token=%s", listener.Addr(), token); !a.json {
		a.out.Linef("Serving %s", url)
	} else if err := emit(a, struct {
		URL string `json:"url"`
	}{url}); err != nil {
		return err
	}
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
