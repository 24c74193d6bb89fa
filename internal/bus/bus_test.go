package bus_test

import (
	"errors"
	"slices"
	"testing"

	"pawl/internal/bus"
	"pawl/internal/event"
	"pawl/internal/journal/journaltest"
	"pawl/internal/policy"
)

func TestOnlyWhatIsAdmittedIsSent(t *testing.T) {
	j := journaltest.Open(t, t.TempDir())
	grants := policy.Grants{{Kind: policy.Publish, Value: "in/a/#"}}
	for _, c := range []struct {
		from  event.Sender
		topic string
		sent  bool
	}{
		{"fixer/1", "in/a/b", true}, {"fixer/1", "signal/pain", true}, {"fixer/1", "in/b", false},
		{event.Human, "in/c", true}, {event.Human, "fact/grant/approved", false},
	} {
		_, err := bus.Publish(j.Thread("r", c.from), grants, 0, bus.Draft{Topic: c.topic})
		if stored := journaltest.On(j, event.Filter(c.topic)) != nil; stored != c.sent || bus.Refused(err) == c.sent {
			t.Errorf("%s on %s: stored %t, %v", c.from, c.topic, stored, err)
		}
		if denied, ok := errors.AsType[*bus.DeniedError](err); ok && denied.Missing.String() != "publish=in/b" {
			t.Errorf("it lacks %s", denied.Missing)
		}
	}
}

func TestOneSenderCannotUseUpAnothersKey(t *testing.T) {
	j := journaltest.Open(t, t.TempDir())
	for _, from := range []event.Sender{"package/a", "package/b", "package/a"} {
		journaltest.Must(bus.Publish(j.Thread("", from), nil, 0, bus.Draft{Topic: "signal/pain", Key: "k"}))
	}
	if got := journaltest.On(j, "#"); len(got) != 2 {
		t.Errorf("got %v", got)
	}
}

func TestARoleHearsOnlyTheSignalsThatAreForIt(t *testing.T) {
	j := journaltest.Open(t, t.TempDir())
	send := func(run event.RunID, from event.Sender, topic event.Topic) {
		journaltest.Must(j.Thread(run, from).Send(event.NewMessage(topic, "", 0)))
	}
	send("", event.Human, "signal/stale")
	send("r", "fixer/1", "fact/began")
	send("r", "fixer/1", "signal/own")
	send("other", event.Human, "signal/foreign")
	send("r", event.Human, "signal/mine")
	send("", event.Human, "signal/all")
	send("", "package/a", "signal/pain")
	got := journaltest.Must(bus.Signals(j.Thread("r", "fixer/1"), nil, 0))
	if len(got) != 2 || got[0].Topic != "signal/mine" || got[1].Topic != "signal/all" {
		t.Fatalf("got %v", got)
	}
	all := policy.Grants{{Kind: policy.Subscribe, Value: "signal/#"}}
	if more := journaltest.Must(bus.Signals(j.Thread("r", "fixer/1"), all, got[1].ID)); len(more) != 1 || more[0].Topic != event.Pain {
		t.Errorf("with a subscription: %v", more)
	}
}

func TestAWatcherSeesWhatComesAfterItOnEveryPlane(t *testing.T) {
	for filter, want := range map[event.Filter][]event.Topic{
		"#":     {"fact/a", "in/a", "obs/b"},
		"obs/#": {"obs/a", "obs/b"},
		"in/+":  {"in/a"},
	} {
		dir := t.TempDir()
		thread := journaltest.Open(t, dir).Thread("r", "a")
		journaltest.Must(thread.Send(event.NewMessage("in/old", "", 0), event.NewMessage("fact/old", "", 0)))
		watcher := journaltest.Must(bus.Watch(journaltest.Open(t, dir), filter))
		for _, topic := range []event.Topic{"fact/a", "obs/b", "in/a"} {
			journaltest.Must(thread.Send(event.NewMessage(topic, "", 0)))
		}
		var got []event.Topic
		for e, err := range watcher.Events(t.Context()) {
			if got = append(got, journaltest.Must(e, err).Topic); len(got) == len(want) {
				break
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", filter, got)
		}
		journaltest.Check(t, watcher.Close())
	}
}
