package fleet

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"pawl/internal/event"
)

const (
	// lease is how long a ticket stays with a worker that gives no sign of life.
	lease     = 5 * time.Second
	heartbeat = time.Second
	// pullTime is under lease, so a frozen worker is not handed its own ticket again.
	pullTime = 3 * time.Second

	maxLabels    = 8
	maxLabel     = 24
	maxPulls     = 1 << 16 // that wait at once, one for each worker with room
	unlabelled   = "_"
	labelsJoiner = "+"
)

// Labels are what a run needs of a worker, or what a worker has. They are sorted.
type Labels []string

// ParseLabels checks names, and returns them or an *event.UsageError.
func ParseLabels(names ...string) (Labels, error) {
	for _, name := range names {
		if name == "" || len(name) > maxLabel || strings.Trim(name, letters+"-") != "" {
			return nil, event.Usagef("the label %.40q is not up to %d lower-case letters, digits and hyphens", name, maxLabel)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

// queue names the one queue of the runs that need l.
func (l Labels) queue() string {
	if len(l) == 0 {
		return unlabelled
	}
	return strings.Join(l, labelsJoiner)
}

// serve reports whether a worker that has l can take the runs of a queue.
func (l Labels) serve(queue string) bool {
	return queue == unlabelled || !slices.ContainsFunc(strings.Split(queue, labelsJoiner), func(need string) bool { return !slices.Contains(l, need) })
}

// enqueue has a worker look at a run's line. A ticket too many does no harm.
func (f *Fleet) enqueue(ctx context.Context, run event.RunID, needs Labels) error {
	return f.publish(ctx, &nats.Msg{Subject: queueSubject + needs.queue(), Data: []byte(run), Header: nats.Header{jetstream.MsgIDHeader: {rand.Text()}}})
}

// consumer returns the one that all the workers of a queue share.
func (f *Fleet) consumer(ctx context.Context, queue string) (jetstream.Consumer, error) {
	return try(ctx, f, func(ctx context.Context) (jetstream.Consumer, error) {
		if consumer, err := f.queue.Consumer(ctx, queue); err == nil || ctx.Err() != nil {
			return consumer, err
		}
		return f.queue.CreateConsumer(ctx, jetstream.ConsumerConfig{
			Durable: queue, FilterSubject: queueSubject + queue, AckWait: lease, MaxDeliver: -1, MaxAckPending: -1, MaxWaiting: maxPulls,
		})
	})
}
