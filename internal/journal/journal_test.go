package journal_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

type note struct {
	On   event.Topic `json:"-"`
	Text string      `json:"text"`
}

func (n note) Topic() event.Topic { return n.On }

func fact(text string) note { return note{"fact/note", text} }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *journal.Journal {
	t.Helper()
	j, err := journal.Open(dir)
	check(t, err)
	t.Cleanup(func() { j.Close() })
	return j
}

func begin(t testing.TB, j *journal.Journal, id event.RunID, leases ...string) *journal.Claim {
	t.Helper()
	c, err := j.Begin(journal.Run{ID: id, Workspace: "/w"}, fact("first"), leases...)
	check(t, err)
	t.Cleanup(c.Release)
	return c
}

func texts(j *journal.Journal, q journal.Query) (all []string, err error) {
	for e, err := range j.Events(q) {
		if err != nil {
			return all, err
		}
		all = append(all, must(event.Decode[note](e)).Text)
	}
	return all, nil
}

func TestStagedFactsCommitTogetherAsAChain(t *testing.T) {
	j := open(t, t.TempDir())
	thread := begin(t, j, "r").Thread("a")
	thread.Stage(fact("one"))
	if got := must(texts(j, thread.Past())); got != nil {
		t.Fatalf("before the commit: %q", got)
	}
	check(t, thread.Record(fact("two")))
	check(t, thread.Fork("b").Record(fact("three")))
	var got []string
	for e, err := range j.Events(journal.Query{After: 1}) {
		check(t, err)
		got = append(got, fmt.Sprint(e.ID, " ", e.Sender, " ", e.Cause, " ", e.Correlation))
	}
	if want := []string{"2 a 0 r", "3 a 2 r", "4 b 3 r"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestQueriesSelectAcrossPages(t *testing.T) {
	j := open(t, t.TempDir())
	thread := j.Thread("r", "a")
	var even []string
	for i := range 3000 {
		topic := event.Topic("fact/odd")
		if i%2 == 0 {
			topic, even = "fact/even/x", append(even, fmt.Sprint(i))
		}
		thread.Stage(note{topic, fmt.Sprint(i)})
	}
	check(t, thread.Record())
	q := journal.Query{Run: "r", Topics: []event.Filter{"+/even/#"}}
	if got := must(texts(j, q)); !slices.Equal(got, even) {
		t.Errorf("oldest first: %d events, want %d", len(got), len(even))
	}
	q.Newest = true
	slices.Reverse(even)
	if got := must(texts(j, q)); !slices.Equal(got, even) {
		t.Errorf("newest first: %d events, want %d", len(got), len(even))
	}
}

func TestManyConnectionsCreateAndShareOneFile(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for range 6 {
		writers.Go(func() {
			j := must(journal.Open(dir))
			defer j.Close()
			var senders sync.WaitGroup
			for range 20 {
				senders.Go(func() { must(0, j.Thread("r", "a").Record(fact("x"))) })
			}
			senders.Wait()
		})
	}
	writers.Wait()
	if got := must(texts(open(t, dir), journal.Query{})); len(got) != 120 {
		t.Errorf("%d events, want 120", len(got))
	}
}

func TestAClaimExcludesOthersAndFencesItsPredecessor(t *testing.T) {
	j := open(t, t.TempDir())
	old := begin(t, j, "r")
	if _, err := j.Claim(old.Run); !errors.Is(err, journal.ErrClaimed) || !j.Claimed("r") {
		t.Fatalf("second claim: %v", err)
	}
	old.Release()
	defer must(j.Claim(old.Run)).Release()
	if err := old.Thread("a").Record(fact("late")); !errors.Is(err, journal.ErrFenced) {
		t.Errorf("displaced writer: %v", err)
	}
	if twin := begin(t, j, "r"); twin.ID != "r-2" {
		t.Errorf("a second run called r became %s", twin.ID)
	}
}

func TestLeasesCoverSubtreesWhileTheirHolderLives(t *testing.T) {
	j := open(t, t.TempDir())
	holder, rival := begin(t, j, "holder", "/w/docs"), begin(t, j, "rival")
	for path, held := range map[string]bool{"/w": true, "/w/docs": true, "/w/docs/a": true, "/w/docs2": false} {
		if err := rival.Lease(path); errors.As(err, new(*journal.HeldError)) != held {
			t.Errorf("lease %s: %v", path, err)
		}
	}
	if _, err := j.Begin(journal.Run{ID: "refused"}, fact("x"), "/w"); err == nil || len(must(j.Runs())) != 2 {
		t.Errorf("a run began without its lease: %v", err)
	}
	holder.Release()
	check(t, rival.Lease("/w"))
}

func TestBlobsAreStoredOnceAndLastWhileARunHoldsThem(t *testing.T) {
	j := open(t, t.TempDir())
	first, second := begin(t, j, "a"), begin(t, j, "b")
	big := bytes.Repeat([]byte("0123456789"), 300_000)
	for _, c := range []*journal.Claim{first, second} {
		thread := c.Thread("a")
		thread.Keep(big)
		thread.Keep(nil)
		check(t, thread.Record())
	}
	if size := must(j.Size()); size > int64(len(big))*3/2 {
		t.Errorf("%d bytes for two holds of %d", size, len(big))
	}
	check(t, errors.Join(first.Forget(), j.Compact()))
	if !bytes.Equal(must(j.Blob(tree.Sum(big))), big) || len(must(j.Blob(tree.Sum(nil)))) != 0 {
		t.Error("content changed")
	}
	check(t, errors.Join(second.Forget(), j.Compact()))
	if _, err := j.Blob(tree.Sum(big)); !errors.Is(err, journal.ErrNoBlob) || must(j.Size()) > 100_000 {
		t.Errorf("after the last hold: %v, %d bytes", err, must(j.Size()))
	}
}

func TestContentThatChangedBeforeItsCommitIsNotStored(t *testing.T) {
	j := open(t, t.TempDir())
	thread, hash := j.Thread("r", "a"), tree.Sum([]byte("before"))
	thread.KeepFrom(hash, 6, func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("after!")), nil })
	check(t, thread.Record())
	if _, err := j.Blob(hash); !errors.Is(err, journal.ErrNoBlob) {
		t.Errorf("got %v", err)
	}
}

func TestFollowWakesForAnotherConnection(t *testing.T) {
	dir := t.TempDir()
	follower, writer := open(t, dir), open(t, dir).Thread("r", "a")
	check(t, writer.Record(note{"signal/x", "old"}))
	var got []string
	for e, err := range follower.Follow(t.Context(), journal.Query{Topics: []event.Filter{"signal/#"}}) {
		check(t, err)
		if got = append(got, must(event.Decode[note](e)).Text); len(got) == 2 {
			break
		}
		go func() { must(0, writer.Record(fact("unwanted"), note{"signal/x", "new"})) }()
	}
	if !slices.Equal(got, []string{"old", "new"}) {
		t.Errorf("got %q", got)
	}
}

// filled returns the files of a journal with n events, as a kill would leave them.
func filled(t *testing.T, n int) (dir string, logSizes []int64) {
	live := t.TempDir()
	thread := open(t, live).Thread("r", "a")
	for i := range n {
		check(t, thread.Record(fact(fmt.Sprint(i, strings.Repeat(" ", 2000)))))
		logSizes = append(logSizes, must(os.Stat(filepath.Join(live, "journal.db-wal"))).Size())
	}
	dir = t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(live)))
	return dir, logSizes
}

func TestACutLogKeepsAllBeforeTheCutAndReportsTheRest(t *testing.T) {
	const events = 10 // too few for a checkpoint, so only the log has them
	for _, kept := range []int{1, 7, events - 1} {
		dir, sizes := filled(t, events)
		check(t, os.Truncate(filepath.Join(dir, "journal.db-wal"), sizes[kept-1]+100))
		j := open(t, dir)
		check(t, j.Thread("r", "a").Record(fact("after")))
		if got := must(texts(j, journal.Query{Run: "r"})); len(got) != kept+1 || j.Lost() != events-kept {
			t.Errorf("cut after %d: %d events, %d reported lost", kept, len(got), j.Lost())
		}
	}
}

func TestADamagedPageIsAnError(t *testing.T) {
	dir, _ := filled(t, 50)
	check(t, must(journal.Open(dir)).Close())
	path := filepath.Join(dir, "journal.db")
	content := must(os.ReadFile(path))
	content[bytes.Index(content, []byte(`"25 `))+1] = '7'
	check(t, os.WriteFile(path, content, 0o600))
	if _, err := texts(open(t, dir), journal.Query{}); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("got %v", err)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	check(t, must(journal.Open(dir)).Close())
	conn := must(sqlite3.Open(filepath.Join(dir, "journal.db")))
	check(t, errors.Join(conn.Exec("PRAGMA user_version = 999"), conn.Close()))
	if _, err := journal.Open(dir); err == nil || !strings.Contains(err.Error(), "upgrade pawl") {
		t.Errorf("got %v", err)
	}
}
