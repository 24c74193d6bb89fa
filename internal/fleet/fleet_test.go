package fleet

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/journal/journaltest"
	"pawl/internal/tree"
)

func dial(t *testing.T) *Fleet {
	t.Helper()
	s := journaltest.Must(server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, NoLog: true}))
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	f := journaltest.Must(Dial(t.Context(), s.ClientURL(), func(string) string { return "" }))
	t.Cleanup(f.Close)
	return f
}

func TestOneOfManyAppendsWinsAndTheRestAreFenced(t *testing.T) {
	f := dial(t)
	first := journaltest.Must(f.append(t.Context(), "run", 0, entry{}))
	results := make(chan error)
	for range 8 {
		go func() {
			_, err := f.append(t.Context(), "run", first, entry{})
			results <- err
		}()
	}
	won := 0
	for range 8 {
		if err := <-results; err == nil {
			won++
		} else if !errors.Is(err, ErrFenced) {
			t.Error(err)
		}
	}
	if won != 1 {
		t.Errorf("%d appends won", won)
	}
}

func TestContentOfAnySizeComesBack(t *testing.T) {
	f, last := dial(t), uint64(0)
	for _, size := range []int{0, headSize, headSize + 1, partSize, 3*partSize + 1} {
		content := bytes.Repeat([]byte("x"), size)
		journaltest.Check(t, f.put(t.Context(), tree.Sum(content), content))
		if got := journaltest.Must(f.get(t.Context(), tree.Sum(content))); !bytes.Equal(got, content) {
			t.Errorf("%d bytes came back as %d", size, len(got))
		}
		before := last
		last = journaltest.Must(f.append(t.Context(), "run", last, entry{Refusal: string(content)}))
		m := journaltest.Must(f.next(t.Context(), logSubject+"run", before))
		if got := journaltest.Must(f.decode(t.Context(), m)).entry.Refusal; got != string(content) {
			t.Errorf("an entry of %d bytes came back as %d", size, len(got))
		}
	}
	wrong := tree.Sum([]byte("right"))
	journaltest.Check(t, f.put(t.Context(), wrong, []byte("wrong")))
	if _, err := f.get(t.Context(), wrong); err == nil {
		t.Error("a damaged blob was returned")
	}
}

func TestNeitherSideCanSpeakForTheOther(t *testing.T) {
	row := func(topic event.Topic) journal.Row {
		return journal.Row{Event: event.Event{Topic: topic, Sender: event.Human, Correlation: "run", Payload: []byte("{}")}}
	}
	for topic, want := range map[event.Topic][2]bool{ // from a submitter, and from a worker
		"signal/steer": {true, true}, "fact/run/ended": {false, true}, "fact/run/resumed": {false, true}, "fact/grant/approved": {},
		"in/delivery": {}, "in/resume": {}, "fact/schedule/set": {}, "fact/note/written": {}, "fact/workspace/applied": {},
	} {
		_, said := humanly("run", note{word: word{Said: new(row(topic))}})
		rows := journaltest.Must(adapter{run: "run"}.adapt(row(topic), func(id event.ID) event.ID { return id }))
		if got := [2]bool{said, rows != nil}; got != want {
			t.Errorf("%s is taken %v, want %v", topic, got, want)
		}
	}
}

func TestAnAddressHoldsNoCredential(t *testing.T) {
	for urls, want := range map[string]string{
		"localhost": "nats://localhost", "tls://ann:secret@a:1, token@b": "tls://a:1,nats://b", "": "", "http://a": "", "a,": "",
	} {
		if got, err := ParseAddress(urls); got != want || (err == nil) != (want != "") {
			t.Errorf("%q is %q, %v", urls, got, err)
		}
	}
}
