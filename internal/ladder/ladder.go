// Package ladder carries questions up to a human, and answers back down. An ask
// is only facts in the journal, so it holds no process and outlasts a reboot.
// It ends exactly once, whoever races for it, and a default is never an answer.
package ladder

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"pawl/internal/event"
	"pawl/internal/journal"
)

const (
	// Raised is the mail that tells the owner of an Ask, at first and again.
	Raised = event.Owner + "/ask"
	// Resume is the mail, carrying an Ask, that says that its run can go on.
	Resume event.Topic = "in/resume"
)

// raises are the ages at which an open ask is put before the owner.
var raises = [...]time.Duration{0, 15 * time.Minute, 2 * time.Hour, 24 * time.Hour}

// A Ladder is safe for concurrent use, and sees what other processes record.
type Ladder struct {
	journal *journal.Journal

	mu   sync.Mutex
	fold *journal.Fold
	asks map[event.ID]Ask
	open map[event.ID]int // how many of raises this process has seen to
}

// Open returns the ladder in j. It reads nothing until it is asked.
func Open(j *journal.Journal) *Ladder {
	l := &Ladder{journal: j, asks: map[event.ID]Ask{}, open: map[event.ID]int{}}
	facts := event.Reader{}
	event.Reads[Question](facts)
	event.Reads[Answer](facts)
	l.fold = j.Fold(facts, func(e event.Event, fact event.Fact) {
		switch fact := fact.(type) {
		case Question:
			l.asks[e.ID], l.open[e.ID] = Ask{ID: e.ID, Run: e.Correlation, Sender: e.Sender, At: e.At, Question: fact}, 0
		case Answer:
			if ask, ok := l.asks[fact.Ask]; ok {
				ask.Answer = &fact
				l.asks[ask.ID] = ask
				delete(l.open, ask.ID)
			}
		}
	})
	return l
}

// Ask puts q for the role in thread and mails it to the owner. If that role has
// put q.Call before, it returns that ask, with its answer if there is one. A bad
// question is an *event.UsageError.
func (l *Ladder) Ask(thread *journal.Thread, q Question) (Ask, error) {
	if err := q.check(); err != nil {
		return Ask{}, err
	}
	who := thread.Past()
	sent, err := thread.Send(event.NewMessage(q.Topic(), fmt.Sprint(who.Run, " ", who.Sender, " ", q.Call), q))
	if err != nil {
		return Ask{}, err
	}
	return l.Get(sent.ID)
}

// Get returns an ask as it now stands, or an *event.UsageError.
func (l *Ladder) Get(id event.ID) (Ask, error) {
	if _, err := l.Tick(time.Now()); err != nil {
		return Ask{}, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	ask, ok := l.asks[id]
	if !ok {
		return Ask{}, event.Usagef("there is no ask %d; see `pawl inbox`", id)
	}
	return ask, nil
}

// Inbox returns the open asks, oldest first.
func (l *Ladder) Inbox() (asks []Ask, _ error) {
	_, err := l.Tick(time.Now())
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(l.open)) {
		asks = append(asks, l.asks[id])
	}
	return asks, err
}

// Answer records a human's answer, and mails Resume. An answer that is empty,
// too long or too late is an *event.UsageError.
func (l *Ladder) Answer(id event.ID, text string) (Ask, error) {
	if text = strings.TrimSpace(text); text == "" || len(text) > MaxText {
		return Ask{}, event.Usagef("an answer is some text of at most %d KB", MaxText>>10)
	}
	ask, err := l.Get(id)
	if err != nil {
		return Ask{}, err
	}
	first, err := l.end(ask, event.Human, Answer{id, Answered, ask.choose(text)})
	if err != nil {
		return Ask{}, err
	}
	if ask, err = l.Get(id); err == nil && !first {
		err = event.Usagef("ask %d has already ended (%s); see `pawl inbox`", id, ask.Answer.Ending)
	}
	return ask, err
}

// Withdraw ends the open asks of a run that is over.
func (l *Ladder) Withdraw(run event.RunID) error {
	asks, err := l.Inbox()
	for _, ask := range asks {
		if ask.Run == run && err == nil {
			_, err = l.end(ask, event.Runtime, Answer{Ask: ask.ID, Ending: Withdrawn})
		}
	}
	return err
}

// end reports whether answer is the one that ended ask.
func (l *Ladder) end(ask Ask, by event.Sender, answer Answer) (bool, error) {
	var resume []event.Message
	if ask.Answer = &answer; answer.Ending != Withdrawn {
		resume = append(resume, ask.mail(Resume, ""))
	}
	sent, err := l.journal.Thread(ask.Run, by).Send(event.NewMessage(answer.Topic(), fmt.Sprint(ask.ID), answer), resume...)
	return !sent.Duplicate, err
}

// mail returns a message about a, in the chain of the mail that led to it.
func (a Ask) mail(topic event.Topic, key string) event.Message {
	m := event.NewMessage(topic, key, a)
	m.Cause = a.Mail
	return m
}

// Await waits for an ask to end, by any process's doing or by its deadline.
func (l *Ladder) Await(ctx context.Context, id event.ID) (Ask, error) {
	rung, stop := l.journal.Listen("fact/ask/#")
	defer stop()
	for {
		ask, err := l.Get(id)
		if err != nil || ask.Answer != nil {
			return ask, err
		}
		var deadline <-chan time.Time
		if !ask.Deadline.IsZero() {
			deadline = time.After(time.Until(ask.Deadline))
		}
		select {
		case <-ctx.Done():
			return ask, ctx.Err()
		case <-rung:
		case <-deadline:
		}
	}
}

// Tick ends the asks whose deadline has come, and raises those that are due. It
// returns when there will be more to do, or zero.
func (l *Ladder) Tick(now time.Time) (next time.Time, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.fold.CatchUp(); err != nil {
		return next, err
	}
	var later []time.Time
	for id := range l.open {
		ask := l.asks[id]
		if !ask.Deadline.IsZero() && !ask.Deadline.After(now) {
			if _, err := l.end(ask, event.Runtime, Answer{Ask: id, Ending: Expired}); err != nil {
				return next, err
			}
			continue
		}
		if err := l.raise(ask, now); err != nil {
			return next, err
		}
		if l.open[id] < len(raises) {
			later = append(later, ask.At.Add(raises[l.open[id]]))
		}
		if !ask.Deadline.IsZero() {
			later = append(later, ask.Deadline)
		}
	}
	if later != nil {
		next = slices.MinFunc(later, time.Time.Compare)
	}
	return next, l.fold.CatchUp()
}

// raise sends only the latest raise that is due, so a machine that has slept
// says it once.
func (l *Ladder) raise(ask Ask, now time.Time) error {
	due := 1
	for due < len(raises) && raises[due] <= now.Sub(ask.At) {
		due++
	}
	if due <= l.open[ask.ID] {
		return nil
	}
	if _, err := l.journal.Thread(ask.Run, event.Runtime).Send(ask.mail(Raised, fmt.Sprint(ask.ID, " ", due))); err != nil {
		return err
	}
	l.open[ask.ID] = due
	return nil
}
