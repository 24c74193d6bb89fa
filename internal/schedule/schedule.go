// Package schedule sends mail at a set time, once or by a cron expression. Each
// time is sent at most once, whoever races for it; of the times that passed while
// nothing was dispatching, only the last is sent.
package schedule

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	cron "github.com/netresearch/go-cron"

	"pawl/internal/event"
	"pawl/internal/journal"
)

// A Plan is mail, and either a time or a cron expression.
type Plan struct {
	To      event.Topic     `json:"topic"`
	Payload json.RawMessage `json:"payload"`
	At      time.Time       `json:"at,omitzero"`
	Cron    string          `json:"cron,omitempty"`
}

// Topic implements event.Fact.
func (Plan) Topic() event.Topic { return "fact/schedule/set" }

// An ending is a schedule that was cancelled, or has sent its one message.
type ending struct {
	Schedule event.ID `json:"schedule"`
}

func (ending) Topic() event.Topic { return "fact/schedule/ended" }

// A Schedule is a plan that is in force.
type Schedule struct {
	ID event.ID `json:"id"`
	Plan
	Next time.Time `json:"next"`

	spec *cron.SpecSchedule // nil for once
}

// A Calendar is safe for concurrent use, and sees what other processes record.
// It is the human's: what it sends is from them, and needs no grant.
type Calendar struct {
	journal *journal.Journal

	mu        sync.Mutex
	fold      *journal.Fold
	schedules map[event.ID]*Schedule
}

// Open returns the calendar in j. It reads nothing until it is asked.
func Open(j *journal.Journal) *Calendar {
	c := &Calendar{journal: j, schedules: map[event.ID]*Schedule{}}
	facts := event.Reader{}
	event.Reads[Plan](facts)
	event.Reads[ending](facts)
	c.fold = j.Fold(facts, func(e event.Event, fact event.Fact) {
		switch fact := fact.(type) {
		case Plan:
			if s, err := fact.from(e.At); err == nil { // A time zone may have gone.
				s.ID, c.schedules[e.ID] = e.ID, s
			}
		case ending:
			delete(c.schedules, fact.Schedule)
		}
	})
	return c
}

// from returns the schedule that p is if it starts at start.
func (p Plan) from(start time.Time) (*Schedule, error) {
	if p.At.IsZero() == (p.Cron == "") {
		return nil, event.Usagef("a schedule takes either a time or a cron expression")
	}
	if p.At.After(start.AddDate(100, 0, 0)) {
		return nil, event.Usagef("a schedule's time is at most 100 years away")
	}
	s := &Schedule{Plan: p, Next: p.At}
	if p.Cron == "" {
		return s, nil
	}
	const advice = `write five fields, such as "30 9 * * 1-5", or a word such as @daily`
	parsed, err := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.DowOrDom | cron.Descriptor).Parse(p.Cron)
	if err != nil {
		return nil, event.Usagef("bad cron expression %.70q (%.200v); %s", p.Cron, err, advice)
	}
	if s.spec, _ = parsed.(*cron.SpecSchedule); s.spec != nil {
		s.Next = s.spec.Next(start.Local())
	}
	if s.Next.IsZero() {
		return nil, event.Usagef("the cron expression %.70q names no time to come; %s", p.Cron, advice)
	}
	return s, nil
}

// Set puts p in force, or returns an *event.UsageError. With a key that has
// been used, it returns the earlier schedule's ID and sets nothing.
func (c *Calendar) Set(p Plan, key string) (event.ID, error) {
	m, err := event.ParseMessage(event.Human, string(p.To), p.Payload, key)
	if err != nil {
		return 0, err
	}
	if m.Topic.Plane() == event.Obs {
		return 0, event.Usagef("only mail and signals can be scheduled; use in/ or signal/")
	}
	if _, err := p.from(time.Now()); err != nil {
		return 0, err
	}
	p.Payload = m.Payload
	sent, err := c.journal.Thread("", event.Human).Send(event.NewMessage(p.Topic(), m.Key, p))
	return sent.ID, err
}

// List returns the schedules in force, oldest first.
func (c *Calendar) List() (list []Schedule, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.fold.CatchUp()
	for _, id := range slices.Sorted(maps.Keys(c.schedules)) {
		s := *c.schedules[id]
		if now := time.Now(); s.spec != nil && s.Next.Before(now) {
			s.Next = s.spec.Next(now)
		}
		list = append(list, s)
	}
	return list, err
}

// Cancel ends a schedule, or returns an *event.UsageError.
func (c *Calendar) Cancel(id event.ID) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.fold.CatchUp(); err != nil {
		return err
	}
	if c.schedules[id] == nil {
		return event.Usagef("there is no schedule %d", id)
	}
	return c.end(id)
}

// end sends last only if nothing else has ended the schedule.
func (c *Calendar) end(id event.ID, last ...event.Message) error {
	_, err := c.journal.Thread("", event.Human).Send(event.NewMessage(ending{}.Topic(), fmt.Sprint(id), ending{id}), last...)
	return err
}

// Tick sends the mail that is due, and returns when more will be, or zero.
func (c *Calendar) Tick(now time.Time) (next time.Time, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.fold.CatchUp(); err != nil {
		return next, err
	}
	for _, s := range c.schedules {
		if !s.Next.IsZero() && !s.Next.After(now) {
			if err := c.fire(s, now.Local()); err != nil {
				return next, err
			}
		}
		if !s.Next.IsZero() && (next.IsZero() || s.Next.Before(next)) {
			next = s.Next
		}
	}
	return next, nil
}

func (c *Calendar) fire(s *Schedule, now time.Time) error {
	m := event.Message{Topic: s.To, Payload: s.Payload}
	if s.spec == nil {
		s.Next = time.Time{}
		return c.end(s.ID, m)
	}
	// Every time in one gap has the same successor, which so makes a key.
	s.Next = s.spec.Next(now)
	m.Key = fmt.Sprint("schedule ", s.ID, " before ", s.Next.Unix())
	_, err := c.journal.Thread("", event.Human).Send(m)
	return err
}
