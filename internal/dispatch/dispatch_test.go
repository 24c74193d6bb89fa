package dispatch_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pawl/internal/dispatch"
	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/journal/journaltest"
	"pawl/internal/schedule"
)

// An office is a dispatcher in a new journal.
type office struct {
	testing.TB
	dispatch.Dispatcher
}

func newOffice(t testing.TB, dir string) *office {
	return &office{t, dispatch.Dispatcher{Journal: journaltest.Open(t, dir), Limits: dispatch.Limits{Attempts: 3, Backoff: time.Millisecond}}}
}

func (o *office) open(name event.Sender, filter event.Filter, slots int, h dispatch.HandlerFunc) {
	o.Sources = append(o.Sources, dispatch.Fixed(dispatch.Mailbox{Mailbox: journal.Mailbox{Name: name, Topics: []event.Filter{filter}}, Handler: h, Slots: slots}))
}

func (o *office) send(topics ...event.Topic) {
	for _, topic := range topics {
		journaltest.Must(o.Journal.Thread("", event.Human).Send(event.NewMessage(topic, "", 0)))
	}
}

func (o *office) drain() {
	o.Helper()
	journaltest.Check(o, o.Drain(o.Context()))
}

// serve serves until stop is called or the test ends.
func (o *office) serve() (stop func()) {
	ctx, cancel := context.WithCancel(o.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := o.Serve(ctx); err != nil {
			o.Error(err)
		}
	}()
	stop = func() { cancel(); <-done }
	o.Cleanup(stop)
	return stop
}

func (o *office) count(filter event.Filter) int { return len(journaltest.On(o.Journal, filter)) }

func (o *office) parked() []journal.Delivery { return journaltest.Must(o.Journal.Parked()) }

func collect(topics *[]event.Topic) dispatch.HandlerFunc {
	return func(_ context.Context, e event.Event) ([]event.Message, error) {
		*topics = append(*topics, e.Topic)
		return nil, nil
	}
}

// holding returns a handler that says when it has begun, and waits to be stopped.
func holding(began chan<- event.Topic) dispatch.HandlerFunc {
	return func(ctx context.Context, e event.Event) ([]event.Message, error) {
		began <- e.Topic
		<-ctx.Done()
		return nil, ctx.Err()
	}
}

func TestEachMailboxGetsItsMailOnceAndInOrder(t *testing.T) {
	o := newOffice(t, t.TempDir())
	var a, all []event.Topic
	o.open("a", "in/a/#", 1, collect(&a))
	journaltest.Fill(o.Journal.Thread("", "x"), 3000, func(int) event.Message { return event.NewMessage("in/b/c/d", "", 0) })
	o.send("in/a/1", "obs/a/1", "fact/a/1", "in/b/1", "in/a/2")
	o.drain()
	o.open("late", "+/+/1", 1, collect(&all))
	o.drain()
	if !slices.Equal(a, []event.Topic{"in/a/1", "in/a/2"}) || !slices.Equal(all, []event.Topic{"in/a/1", "in/b/1"}) {
		t.Errorf("got %q and %q", a, all)
	}
}

func TestANewMailboxIsSparedOldNews(t *testing.T) {
	o := newOffice(t, t.TempDir())
	var got []event.Topic
	o.send("signal/old", "in/human/old", "in/work", "in/human/new")
	o.Sources = append(o.Sources, dispatch.Fixed(dispatch.Mailbox{Mailbox: journal.Mailbox{Name: "a", Topics: []event.Filter{"#"}, Since: 3}, Handler: collect(&got)}))
	if o.drain(); !slices.Equal(got, []event.Topic{"in/work", "in/human/new"}) {
		t.Errorf("got %q", got)
	}
}

func TestFailingMailBacksOffIsParkedAndCanBeRetried(t *testing.T) {
	o := newOffice(t, t.TempDir())
	o.Limits.Backoff = 10 * time.Millisecond
	var tries []time.Time
	o.open("a", "in/a", 1, func(context.Context, event.Event) ([]event.Message, error) {
		if tries = append(tries, time.Now()); len(tries) <= 3 {
			panic("out of paper")
		}
		return nil, nil
	})
	o.open("alarm", "signal/#", 1, func(context.Context, event.Event) ([]event.Message, error) {
		return nil, dispatch.Park(errors.New("no bell"))
	})
	o.send("in/a")
	o.drain()
	parked := o.parked()
	if len(tries) != 3 || tries[2].Sub(tries[1]) < 2*o.Limits.Backoff || len(parked) != 2 || !strings.Contains(parked[0].Reason, "out of paper") {
		t.Fatalf("tried at %v; parked %+v", tries, parked)
	}
	if parked[1].Attempts != 1 || o.count("signal/pain") != 1 {
		t.Errorf("pain was tried %d times and raised %d", parked[1].Attempts, o.count("signal/pain"))
	}
	if n := journaltest.Must(o.Journal.Retry(parked[0].Mail.ID, "")); n != 1 {
		t.Errorf("retried %d", n)
	}
	if o.drain(); len(tries) != 4 || len(o.parked()) != 1 {
		t.Errorf("%d tries; parked %+v", len(tries), o.parked())
	}
}

func TestMailThatOutlivesEveryProcessIsParked(t *testing.T) {
	o := newOffice(t, t.TempDir())
	var got []event.Topic
	o.open("a", "in/a", 1, collect(&got))
	o.send("in/a")
	for range o.Limits.Attempts {
		post := journaltest.Must(o.Journal.OpenPost())
		_, _, err := post.Take(journal.Mailbox{Name: "a", Topics: []event.Filter{"in/a"}}, event.In, time.Now())
		journaltest.Check(t, errors.Join(err, post.Close()))
	}
	if o.drain(); got != nil || len(o.parked()) != 1 || o.count("signal/pain") != 1 {
		t.Errorf("handled %q, parked %+v", got, o.parked())
	}
}

func TestLoopsEndWithOnePain(t *testing.T) {
	for fanOut, want := range map[int]int32{1: 1 + 8, 3: 1 + 40} {
		o := newOffice(t, t.TempDir())
		o.Limits.Hops, o.Limits.Chain = 8, 40
		var handled, alarms atomic.Int32
		again := event.NewMessage("in/a", "", 0)
		o.open("a", "in/a", 4, func(context.Context, event.Event) ([]event.Message, error) {
			handled.Add(1)
			return slices.Repeat([]event.Message{again}, fanOut), nil
		})
		o.open("alarm", "signal/pain", 1, func(context.Context, event.Event) ([]event.Message, error) {
			alarms.Add(1)
			return []event.Message{again}, nil
		})
		o.send("in/a")
		if o.drain(); handled.Load() != want || alarms.Load() != 1 || o.count("in/a") != int(want)+len(o.parked()) {
			t.Errorf("fan-out %d: %d handled, %d alarms, %d parked", fanOut, handled.Load(), alarms.Load(), len(o.parked()))
		}
	}
}

func TestASignalPassesMailThatFillsEverySlot(t *testing.T) {
	o := newOffice(t, t.TempDir())
	o.Limits.Mail = 3
	began := make(chan event.Topic, 100)
	o.open("a", "+/a", 2, holding(began))
	o.open("b", "+/b", 2, holding(began))
	o.send(slices.Repeat([]event.Topic{"in/a", "in/b"}, 4)...)
	stop := o.serve()
	for range o.Limits.Mail {
		<-began
	}
	o.send("signal/a", "signal/a")
	if got := []event.Topic{<-began, <-began}; got[0] != "signal/a" || got[1] != "signal/a" {
		t.Errorf("got %q", got)
	}
	if stop(); len(began) != 0 {
		t.Errorf("%d more began", len(began))
	}
}

func TestStoppingAndNotNowCostNoAttempt(t *testing.T) {
	o := newOffice(t, t.TempDir())
	o.Limits.Attempts, o.Limits.Backoff = 1, time.Hour
	began := make(chan event.Topic)
	o.open("a", "in/a", 1, holding(began))
	o.send("in/a")
	stop := o.serve()
	<-began
	stop()
	for _, err := range []error{dispatch.ErrNotNow, dispatch.ErrNotNow, nil} {
		o.Sources = nil
		o.open("a", "in/a", 1, func(context.Context, event.Event) ([]event.Message, error) { return nil, err })
		o.drain()
	}
	if o.count("fact/mail/handled") != 1 || o.parked() != nil {
		t.Errorf("parked %+v", o.parked())
	}
}

func TestAScheduleWakesTheDispatcher(t *testing.T) {
	dir := t.TempDir()
	o, began := newOffice(t, dir), make(chan event.Topic)
	o.Clocks = append(o.Clocks, schedule.Open(o.Journal))
	o.open("a", "in/a", 1, holding(began))
	o.serve()
	at := time.Now().Add(30 * time.Millisecond)
	journaltest.Must(schedule.Open(journaltest.Open(t, dir)).Set(schedule.Plan{To: "in/a", At: at}, ""))
	if <-began; time.Now().Before(at) {
		t.Error("it came early")
	}
}

func TestResultsGoBackToTheSender(t *testing.T) {
	for from, want := range map[string]event.Topic{
		"package/a in/b": "in/package/a/result", "agent/a in/b": "in/agent/a/result",
		"human in/b": "in/human/owner/result", "agent/1 in/b": "in/human/owner/result", "agent/a in/agent/b/result": "in/human/owner/result",
	} {
		var mail event.Event
		journaltest.Must(fmt.Sscan(from, &mail.Sender, &mail.Topic))
		if got := dispatch.Reply(mail, 0).Topic; got != want {
			t.Errorf("%s: got %s", from, got)
		}
	}
}
