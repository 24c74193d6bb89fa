package journal_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pawl/internal/event"
	"pawl/internal/journal"
)

func TestQueriesByTimeMissNothingWhenClocksDisagree(t *testing.T) {
	j, random, start := open(t, t.TempDir()), rand.New(rand.NewPCG(1, 2)), time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	var all []event.Event
	clock := start
	// A run fills more than a span. Its clock steps back, and now and then an event has another's.
	record := func(run event.RunID, step time.Duration) {
		var rows []journal.Row
		last := must(j.Last())
		clock = clock.Add(step)
		for range 2100 {
			clock = clock.Add(time.Second)
			e := event.Event{ID: last + event.ID(len(rows)+1), Topic: "fact/step", At: clock, Correlation: run, Payload: fmt.Appendf(nil, `"w%d"`, len(rows)%50)}
			if random.IntN(2000) == 0 {
				e.At = start.Add(time.Duration(random.IntN(20_000)-5000) * time.Second)
			}
			rows, all = append(rows, journal.Row{Event: e}), append(all, e)
		}
		check(t, j.Restore(journal.Run{ID: run}, rows))
	}
	compare := func() {
		t.Helper()
		someTime := func() time.Time { return all[random.IntN(len(all))].At.Add(time.Duration(random.IntN(3) - 1)) }
		for i := range 24 {
			q := journal.Query{Topics: []event.Filter{"fact/step"}, Since: someTime(), Newest: i%2 == 0}
			switch i / 2 % 4 {
			case 0:
				q.Since, q.Until = time.Time{}, someTime()
			case 1:
				q.Until = q.Since.Add(time.Minute)
			case 2:
				q.After, q.Before = event.ID(random.IntN(len(all))), event.ID(random.IntN(2*len(all))+1)
			case 3:
				q.Text = "w7"
			}
			var got, want []event.ID
			for e, err := range j.Events(q) {
				got = append(got, must(e, err).ID)
			}
			for _, e := range all {
				if !e.At.Before(q.Since) && (q.Until.IsZero() || e.At.Before(q.Until)) && e.ID > q.After && (q.Before == 0 || e.ID < q.Before) &&
					(q.Text == "" || string(e.Payload) == `"w7"`) {
					want = append(want, e.ID)
				}
			}
			if q.Newest {
				slices.Reverse(want)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%+v: got %d events, want %d", q, len(got), len(want))
			}
		}
	}
	record("a", 0)
	compare()
	record("b", -20*time.Minute)
	record("c", -time.Hour)
	check(t, must(j.Claim(journal.Run{ID: "b"})).Forget())
	all = slices.DeleteFunc(all, func(e event.Event) bool { return e.Correlation == "b" })
	compare()
}
