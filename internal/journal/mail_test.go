package journal_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pawl/internal/event"
	"pawl/internal/journal"
)

func mail(topic event.Topic, key, text string) event.Message {
	return event.NewMessage(topic, key, note{Text: text})
}

func TestAKeyIsUsedOnceInATopic(t *testing.T) {
	j := open(t, t.TempDir())
	thread := j.Thread("", "a")
	first := must(thread.Send(mail("in/a", "k", "first"), mail("in/b", "", "with first")))
	again := must(thread.Send(mail("in/a", "k", "again"), mail("in/b", "", "with again")))
	must(thread.Send(mail("in/c", "k", "elsewhere")))
	if first.Duplicate || !again.Duplicate || again.ID != first.ID {
		t.Errorf("first %+v, again %+v", first, again)
	}
	if got, want := must(texts(j, journal.Query{})), []string{"first", "with first", "elsewhere"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLanesHoldAllThatTheirFiltersSelect(t *testing.T) {
	j := open(t, t.TempDir())
	for _, topic := range []event.Topic{"in/a", "signal/a", "fact/grant/a", "fact/grants/a"} {
		must(j.Thread("", "a").Send(mail(topic, "", string(topic))))
	}
	for filters, want := range map[string]string{
		"in/#": "in/a", "in/# signal/+": "in/a signal/a", "+/a": "in/a signal/a", "fact/grant/#": "fact/grant/a", "fact/+/a": "fact/grant/a fact/grants/a",
	} {
		var q journal.Query
		for filter := range strings.FieldsSeq(filters) {
			q.Topics = append(q.Topics, event.Filter(filter))
		}
		if got := strings.Join(must(texts(j, q)), " "); got != want {
			t.Errorf("%s: got %s", filters, got)
		}
	}
}

func TestForgettingARunKeepsTheMailThatItSent(t *testing.T) {
	j := open(t, t.TempDir())
	claim := begin(t, j, "r")
	must(claim.Thread("a").Send(mail("in/package/a", "", "work"), mail(event.Owner, "", "news")))
	check(t, claim.Forget())
	if got := must(texts(j, journal.Query{Run: "r"})); !slices.Equal(got, []string{"work"}) {
		t.Errorf("got %q", got)
	}
}

func TestWhatAPostHadTakenIsDueWhenItEnds(t *testing.T) {
	dir := t.TempDir()
	j, box := open(t, dir), journal.Mailbox{Name: "a", Topics: []event.Filter{"in/a"}}
	must(j.Thread("", "b").Send(mail("in/a", "", "work")))
	for attempt := 1; attempt <= 2; attempt++ {
		post := must(j.OpenPost())
		if d, _, err := post.Take(box, event.In, time.Now()); d == nil || d.Attempts != attempt {
			t.Fatalf("attempt %d: %+v, %v", attempt, d, err)
		}
		if d, again, err := post.Take(box, event.In, time.Now()); d != nil || !again.IsZero() || err != nil {
			t.Errorf("taken twice: %+v, %v, %v", d, again, err)
		}
		if attempt == 1 {
			if _, err := open(t, dir).OpenPost(); !errors.Is(err, journal.ErrDispatching) {
				t.Errorf("a second post: %v", err)
			}
		}
		check(t, post.Close())
	}
}

func TestTextFindsValuesAndIsNeverSyntax(t *testing.T) {
	j := open(t, t.TempDir())
	const first, second = "Reactor\npressure <high> café", "lunch AND pressure_gauge 42"
	check(t, j.Thread("r", "a").Record(fact(first)))
	must(texts(j, journal.Query{Text: "early"}))
	check(t, j.Thread("s", "b").Record(note{"in/x", second}))
	for _, c := range []struct {
		journal.Query
		want []string
	}{
		{journal.Query{Text: "pressure"}, []string{first, second}},
		{journal.Query{Text: "pressure", Newest: true}, []string{second, first}},
		{journal.Query{Text: "HIGH reactor cafe"}, []string{first}},
		{journal.Query{Text: `pressure_gauge AND "42 (*`}, []string{second}},
		{journal.Query{Text: "pressure", Run: "s", Sender: "b", Topics: []event.Filter{"in/+"}}, []string{second}},
		{journal.Query{Text: "pressure", After: 1}, []string{second}},
		{journal.Query{Text: "reactor OR lunch"}, nil},
		{journal.Query{Text: "text"}, nil},
		{journal.Query{Text: "\" \x00 ^"}, nil},
	} {
		if got, err := texts(j, c.Query); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %q, %v", c.Query, got, err)
		}
	}
}

func TestWordsGoWithTheirRunAndTheirJournal(t *testing.T) {
	dir := t.TempDir()
	j := must(journal.Open(dir))
	claim := begin(t, j, "r")
	for range 20 {
		check(t, claim.Thread("a").Record(fact("common zebra")))
	}
	check(t, j.Thread("s", "a").Record(fact("common")))
	check(t, errors.Join(j.Index(t.Context()), claim.Forget()))
	if got := must(texts(j, journal.Query{Text: "common"})); len(got) != 1 {
		t.Errorf("after forgetting: %q", got)
	}
	check(t, errors.Join(j.Compact(), j.Index(t.Context()), j.Close()))
	if strings.Contains(string(must(os.ReadFile(filepath.Join(dir, "words.db")))), "zebra") {
		t.Error("the index keeps a forgotten word")
	}
	check(t, os.Remove(filepath.Join(dir, "journal.db")))
	j = open(t, dir)
	check(t, j.Thread("t", "a").Record(fact("anew")))
	if got := must(texts(j, journal.Query{Text: "anew"})); len(got) != 1 {
		t.Errorf("in a new journal: %q", got)
	}
}

func TestNarrationIsHeardOrCountedAndNeverStored(t *testing.T) {
	dir := t.TempDir()
	speaker := must(journal.Open(dir))
	listener := must(open(t, dir).Overhear())
	defer listener.Close()
	const said = 5000
	for i := range said {
		must(speaker.Thread("r", "a").Send(mail("obs/x", "", fmt.Sprint(i))))
	}
	if last := must(speaker.Last()); last != 0 {
		t.Errorf("the journal has %d events", last)
	}
	check(t, speaker.Close())
	var next, dropped int64
	for e, err := range listener.Events(t.Context()) {
		check(t, err)
		if e.Topic == "obs/dropped" {
			n := must(event.Decode[journal.Dropped](e)).Events
			next, dropped = next+n, dropped+n
			continue
		}
		if got := must(event.Decode[note](e)).Text; got != fmt.Sprint(next) {
			t.Fatalf("heard %s, counted to %d", got, next)
		}
		if next++; next == said {
			break
		}
	}
	if dropped == 0 {
		t.Error("a listener that was away lost nothing")
	}
}

func TestWhatIsNotNeededIsNotOpened(t *testing.T) {
	dir := t.TempDir()
	j := must(journal.Open(dir))
	must(j.Thread("r", "a").Send(mail("obs/x", "", "unheard"), mail("in/x", "", "unsought")))
	check(t, j.Close())
	if got := must(filepath.Glob(filepath.Join(dir, "*.db"))); len(got) != 1 {
		t.Errorf("got %q", got)
	}
}
