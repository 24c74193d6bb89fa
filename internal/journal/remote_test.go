package journal_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/journal/journaltest"
	"pawl/internal/tree"
)

type stride int

func (stride) Topic() event.Topic { return "fact/test/stride" }

func TestAMirrorThatFailsStopsTheWriter(t *testing.T) {
	j := journaltest.Open(t, t.TempDir())
	cutOff := errors.New("cut off")
	j.Mirror(func(event.RunID, []event.Event) error { return cutOff })
	thread := j.Thread("run", event.Runtime)
	first := thread.Record(stride(1))
	j.Mirror(func(event.RunID, []event.Event) error { return nil })
	if second := thread.Record(stride(2)); !errors.Is(first, cutOff) || !errors.Is(second, cutOff) {
		t.Errorf("the writes gave %v, and then %v", first, second)
	}
}

func TestWhatAMirrorTakesRestoresTheJournal(t *testing.T) {
	from, to := journaltest.Open(t, t.TempDir()), journaltest.Open(t, t.TempDir())
	var mark journal.Mark
	var rows []journal.Row
	var blobs []tree.Hash
	from.Mirror(func(event.RunID, []event.Event) error {
		moreRows, moreBlobs, next, err := from.Since(mark)
		rows, blobs, mark = append(rows, moreRows...), append(blobs, moreBlobs...), next
		return err
	})
	thread, letter := from.Thread("run", event.Runtime), event.NewMessage(event.Owner, "once", 1)
	large := thread.Keep(make([]byte, 1<<20))
	journaltest.Check(t, thread.Record(stride(1), stride(2)))
	empty := thread.Keep(nil)
	journaltest.Must(thread.Send(letter))

	journaltest.Check(t, to.Restore(journal.Run{ID: "run"}, rows))
	if got, want := journaltest.On(to, "#"), journaltest.On(from, "#"); fmt.Sprint(got) != fmt.Sprint(want) || len(got) != 3 {
		t.Errorf("restored %v, want %v", got, want)
	}
	if !slices.Equal(blobs, []tree.Hash{large, empty}) || !journaltest.Must(to.Thread("run", event.Runtime).Send(letter)).Duplicate {
		t.Errorf("the blobs are %v, or a key was lost", blobs)
	}
}

func TestImportRenumbersAndHappensOnce(t *testing.T) {
	there, here := journaltest.Open(t, t.TempDir()), journaltest.Open(t, t.TempDir())
	journaltest.Check(t, there.Thread("run", event.Runtime).Record(stride(1), stride(2)))
	remote := journal.Remote{Run: journal.Run{ID: "run"}, Address: "there", Live: true, Place: "start"}
	journaltest.Check(t, here.Subscribe(remote, event.Event{Topic: "fact/test/first", Correlation: "run", Payload: []byte("{}")}))
	if _, err := here.Claim(remote.Run); !errors.Is(err, journal.ErrClaimed) || !here.Claimed("run") {
		t.Errorf("claiming a live remote gave %v", err)
	}
	journaltest.Check(t, here.Thread("run", event.Human).Record(stride(3)))
	journaltest.Check(t, there.Admit(journaltest.Must(here.Unshared("run"))[1]))

	rows, _, _, err := there.Since(journal.Mark{})
	journaltest.Check(t, err)
	same := func(row journal.Row, _ func(event.ID) event.ID) ([]journal.Row, error) {
		return []journal.Row{row}, nil
	}
	remote.Live, remote.Place = false, "end"
	journaltest.Check(t, here.Import(remote, "start", rows, same))
	if err := here.Import(remote, "start", rows, same); !errors.Is(err, journal.ErrImported) {
		t.Errorf("a second import gave %v", err)
	}
	got := journaltest.On(here, "fact/test/stride")
	if len(got) != 3 || got[2].Cause != got[1].ID || journaltest.Must(here.Origin(got[2].ID)) != 2 || here.Claimed("run") {
		t.Errorf("imported %v", got)
	}
	journaltest.Check(t, journaltest.Must(here.Claim(remote.Run)).Forget())
	if left := journaltest.Must(here.Remotes()); left != nil {
		t.Errorf("forgetting left %v", left)
	}
}
