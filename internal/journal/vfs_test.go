package journal_test

import (
	"path/filepath"
	"testing"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/journal/journaltest"
)

func TestTheLastToCloseMayNotHaveSeenTheLastWrite(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#%20 name")
	last, other := journaltest.Must(journal.Open(dir)), journaltest.Must(journal.Open(dir))
	journaltest.Must(last.Last())
	journaltest.Must(other.Thread("", event.Human).Send(event.NewMessage("in/x", "", 1)))
	journaltest.Check(t, other.Close())
	journaltest.Check(t, last.Close())
	if got := journaltest.On(journaltest.Open(t, dir), "in/#"); len(got) != 1 {
		t.Errorf("the journal holds %v", got)
	}
}
