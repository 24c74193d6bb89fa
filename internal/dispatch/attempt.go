package dispatch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/text"
)

const (
	maxReason    = 2000
	maxDoublings = 12
)

// attempt runs the handler, unless the message is past a limit, and records
// what came of it.
func (s *shift) attempt(ctx context.Context, h Handler, d journal.Delivery) outcome {
	o := outcome{slot: slot{d.Mailbox, d.Mail.Topic.Plane()}}
	if d.Attempts > s.Limits.Attempts { // The last one ended with its process.
		d.Attempts--
		o.err = s.park(d, "")
		return o
	}
	if !isAlarm(d.Mail) && (d.Link.Hops > s.Limits.Hops || d.Link.Nth > s.Limits.Chain) {
		d.Attempts, d.Reason = 0, fmt.Sprintf("it looks like a loop: event %d has led to %d messages, %d deep", d.Link.Root, d.Link.Nth, d.Link.Hops)
		o.err = s.park(d, fmt.Sprint("loop ", d.Link.Root))
		return o
	}
	replies, err := handle(ctx, h, d.Mail)
	if err == nil {
		o.err = s.post.Acknowledge(d, replies)
		return o
	}
	switch d.Reason = text.Clip(err.Error(), maxReason); {
	case ctx.Err() != nil, errors.Is(err, ErrNotNow):
		o.rest, o.err = true, s.post.Return(d)
	case d.Attempts == s.Limits.Attempts, errors.As(err, new(hopeless)):
		o.err = s.park(d, "")
	default:
		o.err = s.post.Postpone(d, time.Now().Add(s.Limits.Backoff<<min(d.Attempts-1, maxDoublings)))
	}
	return o
}

func handle(ctx context.Context, h Handler, mail event.Event) (_ []event.Message, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the handler panicked: %v", fault)
		}
	}()
	return h.Handle(ctx, mail)
}

// park raises pain, once for each key that is not empty.
func (s *shift) park(d journal.Delivery, key string) error {
	if isAlarm(d.Mail) {
		return s.post.Park(d)
	}
	return s.post.Park(d, event.NewMessage(event.Pain, key, struct {
		Why     string       `json:"why"`
		Mail    event.ID     `json:"mail"`
		Mailbox event.Sender `json:"mailbox"`
	}{fmt.Sprintf("mail %d on %s is parked for %s: %s", d.Mail.ID, d.Mail.Topic, d.Mailbox, d.Reason), d.Mail.ID, d.Mailbox}))
}

// isAlarm reports whether e is pain that pawl raised. That gets through even
// from within a loop, and raises no more if it is parked in its turn.
func isAlarm(e event.Event) bool { return e.Topic == event.Pain && e.Sender == event.Runtime }
