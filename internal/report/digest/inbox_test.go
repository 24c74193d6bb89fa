package digest

import (
	"testing"

	"pawl/internal/event"
	"pawl/internal/grant"
	"pawl/internal/journal/journaltest"
	"pawl/internal/ladder"
)

func TestAStalePageMakesNothingUnseen(t *testing.T) {
	j := journaltest.Open(t, t.TempDir())
	porter := func() *Porter { return NewPorter(j, ladder.Open(j), grant.Open(j)) }
	raise := func() event.ID {
		return journaltest.Must(j.Thread("", event.Runtime).Send(event.NewMessage(event.Pain, "", "ouch"))).ID
	}
	first, second, _ := raise(), raise(), raise()
	journaltest.Check(t, porter().See(second))
	journaltest.Check(t, porter().See(first))
	if in := journaltest.Must(porter().Inbox()); in.Alarms != 1 {
		t.Errorf("%d signals are unseen, want 1", in.Alarms)
	}
}
