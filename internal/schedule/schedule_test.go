package schedule_test

import (
	"errors"
	"testing"
	"time"

	"pawl/internal/event"
	"pawl/internal/journal/journaltest"
	"pawl/internal/schedule"
)

func TestEachTimeIsSentOnceWhoeverTicks(t *testing.T) {
	j := journaltest.Open(t, t.TempDir())
	c := schedule.Open(j)
	id := journaltest.Must(c.Set(schedule.Plan{To: "in/hourly", Cron: "TZ=UTC 0 * * * *"}, "k"))
	if again := journaltest.Must(c.Set(schedule.Plan{To: "in/hourly", Cron: "@hourly"}, "k")); again != id {
		t.Errorf("the same key set %d and %d", id, again)
	}
	first := journaltest.Must(c.List())[0].Next
	journaltest.Must(c.Set(schedule.Plan{To: "in/once", At: first.Add(time.Minute)}, ""))
	for _, step := range []struct {
		at, next     time.Duration
		hourly, once int
	}{{-time.Second, 0, 0, 0}, {0, time.Minute, 1, 0}, {time.Minute, time.Hour, 1, 1}, {100 * time.Hour, 101 * time.Hour, 2, 1}} {
		for _, calendar := range []*schedule.Calendar{c, schedule.Open(j)} {
			next := journaltest.Must(calendar.Tick(first.Add(step.at))).Sub(first)
			if hourly, once := len(journaltest.On(j, "in/hourly")), len(journaltest.On(j, "in/once")); hourly != step.hourly || once != step.once || next != step.next {
				t.Errorf("at %v: %d hourly, %d once, next at %v", step.at, hourly, once, next)
			}
		}
	}
	journaltest.Check(t, schedule.Open(j).Cancel(id))
	if next := journaltest.Must(c.Tick(first.Add(200 * time.Hour))); !next.IsZero() || len(journaltest.On(j, "in/#")) != 3 || c.Cancel(id) == nil {
		t.Errorf("after cancelling: next at %v", next)
	}
}

func TestBadPlansAreRefused(t *testing.T) {
	c := schedule.Open(journaltest.Open(t, t.TempDir()))
	for _, p := range []schedule.Plan{
		{To: "in/a"}, {To: "in/a", Cron: "@daily", At: time.Now()}, {To: "obs/a", Cron: "@daily"}, {To: "out/a", Cron: "@daily"},
		{To: "in/a", Cron: "* * *"}, {To: "in/a", Cron: "0 0 30 2 *"}, {To: "in/a", Cron: "@every 1s"}, {To: "in/a", Cron: "TZ=UTC"},
		{To: "in/a", Cron: "@daily", Payload: []byte("{")}, {To: "in/a", At: time.Now().AddDate(9000, 0, 0)},
	} {
		if _, err := c.Set(p, ""); !errors.As(err, new(*event.UsageError)) {
			t.Errorf("%+v: got %v", p, err)
		}
	}
}
