// Package dispatch delivers mail and signals to handlers, at least once.
//
// An attempt is on disk before its handler starts, so even a message that kills
// the process is tried only a few times. Then it is parked, never dropped, and
// pain is raised. Signals have slots of their own and are looked for first, so
// no backlog of mail holds one up. With nothing to do, the dispatcher sleeps.
package dispatch

import (
	"cmp"
	"context"
	"errors"
	"time"

	"pawl/internal/event"
	"pawl/internal/journal"
)

// Limits bound a dispatcher. A zero field stands for its default.
type Limits struct {
	Mail, Signals int           // handlers at work at once in each lane; 8 and 8
	Attempts      int           // before a message is parked; 5
	Backoff       time.Duration // after the first failure, doubled after each; half a second
	// A message is part of a loop if it lies more than Hops from the one that
	// started its chain, or is not among that chain's first Chain; 32 and 1000.
	Hops, Chain int
}

func (l Limits) orDefaults() Limits {
	return Limits{
		Mail: cmp.Or(l.Mail, 8), Signals: cmp.Or(l.Signals, 8), Attempts: cmp.Or(l.Attempts, 5),
		Backoff: cmp.Or(l.Backoff, time.Second/2), Hops: cmp.Or(l.Hops, 32), Chain: cmp.Or(l.Chain, 1000),
	}
}

// A Dispatcher is all that delivering needs. One process at a time can run one
// on a journal; another gets journal.ErrDispatching.
type Dispatcher struct {
	Journal *journal.Journal
	Sources []Source
	Clocks  []Clock
	Limits  Limits
}

// Serve delivers until ctx ends, which stops the handlers and is no error.
func (d Dispatcher) Serve(ctx context.Context) error { return d.run(ctx, false) }

// Drain delivers until every message that a mailbox can take now has been
// handled or parked.
func (d Dispatcher) Drain(ctx context.Context) error { return cmp.Or(d.run(ctx, true), ctx.Err()) }

// A shift is one run of a dispatcher. Only its own goroutine changes it.
type shift struct {
	Dispatcher
	post *journal.Post
	done chan outcome

	working int
	busy    map[slot]int               // the slot with no mailbox counts its whole lane
	resting map[event.Sender]time.Time // until
	turn    int                        // of the mailbox that is first in line
}

type slot struct {
	mailbox event.Sender
	lane    event.Plane
}

// An outcome is an attempt that has ended and been recorded, unless err says not.
type outcome struct {
	slot
	rest bool
	err  error
}

func (d Dispatcher) run(ctx context.Context, drain bool) (err error) {
	d.Limits = d.Limits.orDefaults()
	s := shift{Dispatcher: d, done: make(chan outcome), busy: map[slot]int{}, resting: map[event.Sender]time.Time{}}
	if s.post, err = d.Journal.OpenPost(); err != nil {
		return err
	}
	defer s.post.Close()
	ctx, cancel := context.WithCancel(ctx)
	err = s.loop(ctx, drain)
	for cancel(); s.working > 0; {
		err = errors.Join(err, s.finish(<-s.done))
	}
	return err
}

func (s *shift) loop(ctx context.Context, drain bool) error {
	rung, stop := s.Journal.Listen("in/#", "signal/#")
	defer stop()
	for ctx.Err() == nil {
		now := time.Now()
		tick, err := s.tick(now)
		if err != nil {
			return err
		}
		again, err := s.round(ctx, now)
		if err != nil || drain && s.working == 0 && again.IsZero() {
			return err
		}
		var alarm <-chan time.Time
		if at := earlier(tick, again); !at.IsZero() {
			alarm = time.After(time.Until(at))
		}
		select {
		case <-ctx.Done():
		case <-rung:
		case <-alarm:
		case o := <-s.done:
			if err := s.finish(o); err != nil {
				return err
			}
		}
	}
	return nil
}

// tick runs the clocks, and returns when time alone will next call for a round.
func (s *shift) tick(now time.Time) (next time.Time, _ error) {
	for _, clock := range s.Clocks {
		at, err := clock.Tick(now)
		if err != nil {
			return next, err
		}
		next = earlier(next, at)
	}
	for mailbox, until := range s.resting {
		if until.After(now) {
			next = earlier(next, until)
		} else {
			delete(s.resting, mailbox)
		}
	}
	return next, nil
}

// round looks for a signal for each mailbox that has room, and then for mail.
// It returns when to look again, or zero if nothing is left that could be taken.
func (s *shift) round(ctx context.Context, now time.Time) (again time.Time, _ error) {
	var boxes []Mailbox
	for _, source := range s.Sources {
		more, err := source()
		if err != nil {
			return again, err
		}
		boxes = append(boxes, more...)
	}
	first := s.turn
	for _, lane := range []event.Plane{event.Signal, event.In} {
		for i := range boxes {
			box := boxes[(first+i)%len(boxes)]
			if !s.hasRoom(box, lane) {
				continue
			}
			delivery, at, err := s.post.Take(box.Mailbox, lane, now)
			if again = earlier(again, at); err != nil {
				return again, err
			}
			if delivery != nil {
				s.turn = (first + i + 1) % len(boxes)
				s.count(slot{box.Name, lane}, 1)
				go func() { s.done <- s.attempt(ctx, box.Handler, *delivery) }()
			}
		}
	}
	return again, nil
}

func (s *shift) hasRoom(box Mailbox, lane event.Plane) bool {
	limit := s.Limits.Mail
	if lane == event.Signal {
		limit = s.Limits.Signals
	}
	return s.resting[box.Name].IsZero() && s.busy[slot{lane: lane}] < limit && s.busy[slot{box.Name, lane}] < max(box.Slots, 1)
}

func (s *shift) count(at slot, n int) {
	s.working += n
	s.busy[at] += n
	s.busy[slot{lane: at.lane}] += n
}

func (s *shift) finish(o outcome) error {
	if s.count(o.slot, -1); o.rest {
		s.resting[o.mailbox] = time.Now().Add(s.Limits.Backoff)
	} else {
		clear(s.resting) // What stood in their way may have just ended.
	}
	return o.err
}

// earlier takes a zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
