package fleet

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/policy"
)

// rescan finds a queue whose first ticket came while the worker was cut off.
const rescan = 15 * time.Second

// A Worker takes runs from a fleet, and drives them as this machine's user would.
type Worker struct {
	Engine *engine.Engine
	Fleet  *Fleet
	Name   string
	Labels Labels
	Cap    int // runs at once
	// Grants are for every run, beside those of the user's settings.
	Grants policy.Grants
	// Release is what the [release] table of a brief may name beyond those.
	Release policy.Grants
	// Tell hears what becomes of each run, and of the worker if run is empty. It is
	// called from many goroutines.
	Tell func(run event.RunID, news string)

	house engine.House
	busy  sync.WaitGroup

	mu    sync.Mutex
	held  map[event.RunID]uint64 // by ticket
	freed chan struct{}          // closed, and made anew, when a run is let go
}

// Work takes runs until accepting ends, and returns once it holds none. When ctx
// ends it hands over those that it still holds.
func (w *Worker) Work(ctx, accepting context.Context) (err error) {
	state, free, err := gate.Berth(filepath.Join(w.Engine.Places.State, "workers"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, free()) }()
	w.house = engine.House{State: state, Grants: w.Grants, Release: w.Release, Masks: credentialFiles(gate.Getenv(w.Engine.Environ)), Runs: w.Cap}
	w.held, w.freed = map[event.RunID]uint64{}, make(chan struct{})
	if err := w.clear(); err != nil {
		return err
	}
	accepting, stop := context.WithCancel(accepting)
	defer w.busy.Wait()
	defer stop()
	return w.findQueues(ctx, accepting)
}

func (w *Worker) dir(run event.RunID) string {
	return filepath.Join(w.house.State, "guests", string(run))
}

// clear removes what a worker that died in this berth has left.
func (w *Worker) clear() error {
	left, _ := filepath.Glob(w.dir("*")) // A berth whose name is no pattern only keeps them longer.
	for _, dir := range left {
		if err := w.sweep(event.RunID(filepath.Base(dir))); err != nil {
			return err
		}
	}
	return nil
}

func (w *Worker) sweep(run event.RunID) error {
	places := w.Engine.Places
	places.State = w.house.State
	return errors.Join(gate.Sweep(places, run), gate.Purge(w.dir(run)))
}

// findQueues pulls from each queue that the worker can serve, once it has had a ticket.
func (w *Worker) findQueues(ctx, accepting context.Context) error {
	tickets := make(chan *nats.Msg, 1024)
	if len(w.Labels) > 0 {
		subscription, err := w.Fleet.conn.ChanSubscribe(queueSubject+"*", tickets)
		if err != nil {
			return w.Fleet.blocked(err)
		}
		defer subscription.Unsubscribe() //nolint:errcheck // The connection's end does it too.
	}
	pulled := map[string]bool{}
	serve := func(subject string) error {
		queue := strings.TrimPrefix(subject, queueSubject)
		if pulled[queue] || !w.Labels.serve(queue) {
			return nil
		}
		consumer, err := w.Fleet.consumer(accepting, queue)
		if pulled[queue] = err == nil; err == nil {
			w.busy.Go(func() { w.pull(ctx, accepting, consumer) })
		}
		return err
	}
	if err := serve(queueSubject + unlabelled); err != nil {
		return err
	}
	w.Tell("", fmt.Sprintf("ready at %s for up to %d at once", w.Fleet.Address, w.Cap))
	for due := time.After(0); accepting.Err() == nil; {
		var err error
		select {
		case <-accepting.Done():
		case ticket := <-tickets:
			err = serve(ticket.Subject)
		case <-due:
			var waiting map[string]uint64
			if due = time.After(rescan); len(w.Labels) > 0 {
				waiting, err = w.Fleet.subjects(accepting, w.Fleet.queue, queueSubject+"*")
			}
			for subject := range waiting {
				err = errors.Join(err, serve(subject))
			}
		}
		if err != nil && accepting.Err() == nil {
			w.Tell("", err.Error())
		}
	}
	return nil
}

// pull asks for a ticket whenever the worker has room for one.
func (w *Worker) pull(ctx, accepting context.Context, consumer jetstream.Consumer) {
	for accepting.Err() == nil {
		w.mu.Lock()
		full, freed := len(w.held) >= w.Cap, w.freed
		if w.mu.Unlock(); full {
			select {
			case <-accepting.Done():
			case <-freed:
			}
			continue
		}
		pulling, cancel := context.WithTimeout(accepting, pullTime)
		ticket, err := consumer.Next(jetstream.FetchContext(pulling))
		if err == nil {
			w.accept(ctx, ticket)
		} else if pulling.Err() == nil && !errors.Is(err, nats.ErrTimeout) {
			rest(accepting, retryWait)
		}
		cancel()
	}
}

// accept ignores the errors of acknowledging: a ticket comes again unless that works.
func (w *Worker) accept(ctx context.Context, ticket jetstream.Msg) {
	run := event.RunID(ticket.Data())
	meta, err := ticket.Metadata()
	if err != nil || !validRun(run) {
		_ = ticket.Term()
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch holding, held := w.held[run]; {
	case holding == meta.Sequence.Stream: // A heartbeat came late, and the lease is ours again.
	case held:
		_ = ticket.NakWithDelay(heartbeat)
	case len(w.held) >= w.Cap: // Another queue was quicker.
		_ = ticket.Nak()
	default:
		w.held[run] = meta.Sequence.Stream
		t := &tenure{Worker: w, run: run, ticket: ticket, stamp: entry{Worker: w.Name, Ticket: meta.Sequence.Stream}}
		w.busy.Go(func() {
			settle := t.hold(ctx)
			w.mu.Lock()
			defer w.mu.Unlock()
			delete(w.held, run)
			close(w.freed)
			w.freed = make(chan struct{})
			_ = settle()
		})
	}
}
