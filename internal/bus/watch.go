package bus

import (
	"context"
	"iter"
	"strings"
	"sync"

	"pawl/internal/event"
	"pawl/internal/journal"
)

// A Watcher sees the events of every process, from its opening on.
type Watcher struct {
	journal  *journal.Journal
	filter   event.Filter
	after    event.ID
	listener *journal.Listener // nil if the filter selects no narration
}

// Watch returns a watcher of what filter selects, which the caller has to close.
func Watch(j *journal.Journal, filter event.Filter) (w *Watcher, err error) {
	w = &Watcher{journal: j, filter: filter}
	if w.after, err = j.Last(); err != nil {
		return nil, err
	}
	if plane := filter.Prefix().Plane(); plane == event.Obs || plane == "" {
		w.listener, err = j.Overhear()
	}
	return w, err
}

// Close ends the watching.
func (w *Watcher) Close() error {
	if w.listener == nil {
		return nil
	}
	return w.listener.Close()
}

// Events yields events until ctx ends. Narration is in order, and so is the
// rest, but the two are not in step.
func (w *Watcher) Events(ctx context.Context) iter.Seq2[event.Event, error] {
	type item struct {
		event.Event
		err error
	}
	return func(yield func(event.Event, error) bool) {
		var sources sync.WaitGroup
		defer sources.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		items := make(chan item)
		merge := func(source iter.Seq2[event.Event, error]) {
			for e, err := range source {
				if err != nil || w.shows(&e) {
					select {
					case items <- item{e, err}:
					case <-ctx.Done():
						return
					}
				}
			}
		}
		sources.Go(func() { merge(w.journal.Follow(ctx, journal.Query{After: w.after})) })
		if w.listener != nil {
			sources.Go(func() { merge(w.listener.Events(ctx)) })
		}
		for {
			select {
			case next := <-items:
				if !yield(next.Event, next.err) || next.err != nil {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}

// shows reports whether e is wanted. Each fact is also its own narration, which
// costs its writer nothing: fact/agent/heard can be watched as obs/agent/heard.
func (w *Watcher) shows(e *event.Event) bool {
	if w.filter.Match(e.Topic) || e.Topic == (journal.Dropped{}).Topic() {
		return true
	}
	rest, isFact := strings.CutPrefix(string(e.Topic), "fact/")
	e.Topic = event.Topic("obs/" + rest)
	return isFact && w.filter.Match(e.Topic)
}
