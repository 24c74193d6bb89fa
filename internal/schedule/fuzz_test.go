package schedule

import (
	"errors"
	"testing"
	"time"

	"pawl/internal/event"
)

// A time that does not move on would be sent for ever.
func FuzzCron(f *testing.F) {
	for _, seed := range []string{"30 9 * * 1-5", "@daily", "@every 1s", "*/7 0-5,9 L feb ?", "TZ=UTC 0 0 29 2 *", "TZ="} {
		f.Add(seed, uint32(1_800_000_000))
	}
	f.Fuzz(func(t *testing.T, expression string, seconds uint32) {
		start := time.Unix(int64(seconds), 0)
		s, err := Plan{Cron: expression}.from(start)
		if errors.As(err, new(*event.UsageError)) {
			return
		} else if err != nil {
			t.Fatalf("%v is no UsageError", err)
		}
		if then := s.spec.Next(s.Next); !s.Next.After(start) || !then.IsZero() && then.Sub(s.Next) < time.Minute {
			t.Errorf("after %v come %v and %v", start, s.Next, then)
		}
	})
}
