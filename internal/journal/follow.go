package journal

import (
	"context"
	"iter"
	"slices"

	"pawl/internal/event"
)

// Listen returns a channel that is ready whenever an event on one of topics, or
// on any if there are none, may have come. Call stop when done with it.
func (j *Journal) Listen(topics ...event.Filter) (rung <-chan struct{}, stop func()) {
	if len(topics) == 0 || slices.ContainsFunc(topics, func(f event.Filter) bool { return laneOf(f.Prefix()) == "" }) {
		return j.bells.all.listen()
	}
	return j.bells.mail.listen()
}

// Follow yields the events that q selects, old and new, until ctx ends.
func (j *Journal) Follow(ctx context.Context, q Query) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		rung, stop := j.Listen(q.Topics...)
		defer stop()
		for ctx.Err() == nil {
			last, err := j.Last()
			if err != nil {
				yield(event.Event{}, err)
				return
			}
			for e, err := range j.Events(q) {
				if !yield(e, err) || err != nil {
					return
				}
				last = max(last, e.ID)
			}
			q.After = max(q.After, last)
			select {
			case <-ctx.Done():
			case <-rung:
			}
		}
	}
}
