package ladder_test

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/journal/journaltest"
	"pawl/internal/ladder"
)

func put(t *testing.T, q ladder.Question) (*journal.Journal, ladder.Ask) {
	j := journaltest.Open(t, t.TempDir())
	q.Call, q.Text = "c1", "Half up or half even?"
	return j, journaltest.Must(ladder.Open(j).Ask(j.Thread("r", "implementer/1"), q))
}

func TestTheSameCallFindsItsAnswer(t *testing.T) {
	j, ask := put(t, ladder.Question{Options: []string{"up", "even"}})
	if inbox := journaltest.Must(ladder.Open(j).Inbox()); len(inbox) != 1 || inbox[0].Run != "r" || inbox[0].Text != ask.Text {
		t.Fatalf("inbox: %+v", inbox)
	}
	journaltest.Must(ladder.Open(j).Answer(ask.ID, "2"))
	again := journaltest.Must(ladder.Open(j).Ask(j.Thread("r", "implementer/1"), ask.Question))
	if again.ID != ask.ID || again.Result() != "even" || journaltest.Must(ladder.Open(j).Inbox()) != nil {
		t.Errorf("got %+v", again)
	}
	if other := journaltest.Must(ladder.Open(j).Ask(j.Thread("r", "fixer/1"), ask.Question)); other.Answer != nil {
		t.Errorf("another role got %+v", other.Answer)
	}
}

func TestOneOfManyAnswersCountsAndResumes(t *testing.T) {
	j, ask := put(t, ladder.Question{})
	var humans sync.WaitGroup
	var counted atomic.Int32
	for range 10 {
		humans.Go(func() {
			if _, err := ladder.Open(j).Answer(ask.ID, "up"); err == nil {
				counted.Add(1)
			}
		})
	}
	got := journaltest.Must(ladder.Open(j).Await(t.Context(), ask.ID))
	humans.Wait()
	if resumes := journaltest.On(j, "in/resume"); counted.Load() != 1 || len(resumes) != 1 || resumes[0].Correlation != "r" || got.Result() != "up" {
		t.Errorf("%d counted, %v, %+v", counted.Load(), resumes, got)
	}
}

func TestADefaultIsNoAnswer(t *testing.T) {
	j, ask := put(t, ladder.Question{Deadline: time.Now().Add(20 * time.Millisecond), Default: "yes"})
	got := journaltest.Must(ladder.Open(j).Await(t.Context(), ask.ID))
	if got.Answer.Ending != ladder.Expired || got.Answer.Text != "" || !strings.HasSuffix(got.Result(), "nothing.]\nyes") || len(journaltest.On(j, "in/resume")) != 1 {
		t.Errorf("got %+v: %s", got.Answer, got.Result())
	}
	if _, err := ladder.Open(j).Answer(ask.ID, "late"); !errors.As(err, new(*event.UsageError)) {
		t.Errorf("a late answer: %v", err)
	}
}

func TestAnOpenAskIsRaisedAFewTimes(t *testing.T) {
	j, ask := put(t, ladder.Question{})
	for _, step := range []struct {
		age, next time.Duration
		raised    int
	}{{time.Minute, 15 * time.Minute, 1}, {15 * time.Minute, 2 * time.Hour, 2}, {time.Hour, 2 * time.Hour, 2}, {48 * time.Hour, 0, 3}, {999 * time.Hour, 0, 3}} {
		next := journaltest.Must(ladder.Open(j).Tick(ask.At.Add(step.age)))
		if raised := len(journaltest.On(j, "in/human/#")); raised != step.raised || max(next.Sub(ask.At), 0) != step.next {
			t.Errorf("at %v: raised %d times, next at %v", step.age, raised, next)
		}
	}
}

func TestAWithdrawnAskResumesNothing(t *testing.T) {
	j, _ := put(t, ladder.Question{})
	l := ladder.Open(j)
	for run, open := range []int{1, 0} {
		journaltest.Check(t, l.Withdraw([]event.RunID{"other", "r"}[run]))
		if inbox := journaltest.Must(l.Inbox()); len(inbox) != open || journaltest.On(j, "in/resume") != nil {
			t.Errorf("inbox: %+v", inbox)
		}
	}
}

func TestBadAsksAndAnswersAreRefused(t *testing.T) {
	j, ask := put(t, ladder.Question{})
	l, soon := ladder.Open(j), time.Now().Add(time.Hour)
	var errs []error
	for _, q := range []ladder.Question{
		{Text: " "}, {Text: strings.Repeat("?", ladder.MaxText+1)}, {Text: "?", Options: make([]string, 21)},
		{Text: "?", Default: "a"}, {Text: "?", Default: "a", Deadline: soon, Options: []string{"b"}},
		{Text: "?", Deadline: soon.AddDate(9000, 0, 0)},
	} {
		_, err := l.Ask(j.Thread("r", "a"), q)
		errs = append(errs, err)
	}
	_, unknown := l.Answer(999, "a")
	_, empty := l.Answer(ask.ID, " ")
	for i, err := range append(errs, unknown, empty) {
		if !errors.As(err, new(*event.UsageError)) {
			t.Errorf("case %d: %v", i, err)
		}
	}
}
