// Package formats tests the files that outlive a version of pawl: the journals
// that earlier ones wrote, and the settings that people save.
//
// Each folder in testdata is a journal, with what its version printed from it.
// A release that changes a stored format adds one, and changes no earlier one:
//
//	go test -exec 'env -i HOME=/srv/example PATH=/usr/bin:/bin' ./e2e/formats -run TestANewJournal -keep NAME
//
// After a change of wording, -reword renews the prose in every folder.
package formats

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"pawl/internal/agent"
	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/journal/journaltest"
	"pawl/internal/ladder"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
	"pawl/internal/workspace"
)

var (
	keep   = flag.String("keep", "", "keep the new journal in testdata under this `name`")
	reword = flag.Bool("reword", false, "renew the prose that the kept journals give")
)

const (
	database = "journal.db"
	packed   = ".gz"
	// The stored answers say this for the root of the world that gave them.
	anyRoot = "$ROOT"
)

func TestMain(m *testing.M) { kit.Main(m) }

// live fills a world's journal.
func live(w *kit.World) {
	w.Pawl("notes", "--agent", "triage", "--add", "Prices are in tenths of a cent.").Exits(0)
	w.Plays("implementer", kit.Touch(), kit.HandOff())
	w.Plays("fixer", kit.Fix(), kit.Respond())
	w.Deliver(kit.Brief).Ends(0, delivery.Done, 1)

	w.Put("price.sh", kit.Buggy)
	w.Plays("implementer", script.Bash("echo 'Up, or to even?' > NOTES.md; echo x > "+w.Outside+"/rates"),
		kit.Call("ask_human", `{"question": "Up or even?", "options": ["up", "even"]}`))
	blocked := w.Deliver(kit.Brief).Ends(4, delivery.Blocked, 0).Result().Run
	w.Pawl("approve", string(blocked)).Exits(0)
	w.Pawl("emit", "in/human/owner", "--payload", `{"text": "The rates have changed."}`).Exits(0)
	w.Pawl("emit", "in/agent/triage", "--payload", `{"text": "Why is main red?"}`, "--key", "once").Exits(0)
}

// A question is a command, and the file that keeps its answer. The file's ending
// says how answers are compared: later ones may add fields to .jsonl, and may
// reword .txt if the file is renewed with them.
type question struct {
	file string
	args []string
}

func questions(runs []journal.Run) []question {
	all := []question{
		{"ls.jsonl", []string{"ls", "--all", "--json"}},
		{"history.jsonl", []string{"history", "--json", "--fields", "id,topic,sender,at,cause,correlation"}},
		{"search.jsonl", []string{"history", "--json", "--text", "rates changed"}},
		{"inbox.jsonl", []string{"inbox", "--json"}},
		{"grants.jsonl", []string{"grants", "--json"}},
		{"notes.jsonl", []string{"notes", "--agent", "triage", "--json"}},
	}
	for i, run := range runs {
		id, name := string(run.ID), fmt.Sprint("run-", len(runs)-i)
		all = append(all,
			question{name + "-show.jsonl", []string{"show", id, "--json"}},
			question{name + ".diff", []string{"diff", id}},
			question{name + "-log.txt", []string{"log", id}},
			question{name + "-report.txt", []string{"report", id, "--markdown"}})
	}
	return all
}

func (q question) ask(w *kit.World) string {
	w.Helper()
	return strings.ReplaceAll(w.Pawl(q.args...).Exits(0).Out, w.Root, anyRoot)
}

// unpack returns a new world that has nothing but the journal in dir.
func unpack(t *testing.T, dir string) (*kit.World, *journal.Journal) {
	w := kit.Empty(t)
	w.Env = append(w.Env, "TZ=UTC")
	reader := journaltest.Must(gzip.NewReader(bytes.NewReader(journaltest.Must(os.ReadFile(filepath.Join(dir, database+packed))))))
	w.Must(os.MkdirAll(w.State(), 0o700))
	w.Must(os.WriteFile(filepath.Join(w.State(), database), journaltest.Must(io.ReadAll(reader)), 0o600))
	j := journaltest.Open(t, w.State())
	rehome(w)
	return w, j
}

// rehome points the runs' directories into w. pawl show writes a run's files
// again, at the place that the run has recorded.
func rehome(w *kit.World) {
	conn := journaltest.Must(sqlite3.Open(filepath.Join(w.State(), database)))
	defer conn.Close()
	w.Must(conn.Exec(fmt.Sprintf("UPDATE events SET payload = json_set(payload, '$.runs_dir', %s) WHERE topic = %s",
		sqlite3.Quote(filepath.Join(w.State(), "runs")), sqlite3.Quote(string(delivery.Requested{}.Topic())))))
}

func TestANewJournalOpensWholeElsewhere(t *testing.T) {
	t.Parallel()
	w, dir := kit.New(t), t.TempDir()
	if *keep != "" {
		dir = filepath.Join("testdata", *keep)
		w.Must(os.Mkdir(dir, 0o755))
	}
	live(w)
	j := journaltest.Must(journal.Open(w.State()))
	events := journaltest.On(j, "#")
	w.Must(j.Compact())
	w.Must(j.Close())
	var file bytes.Buffer
	writer := journaltest.Must(gzip.NewWriterLevel(&file, gzip.BestCompression))
	journaltest.Must(writer.Write([]byte(w.Text(filepath.Join(w.State(), database)))))
	w.Must(writer.Close())
	w.Must(os.WriteFile(filepath.Join(dir, database+packed), file.Bytes(), 0o644))

	elsewhere, copied := unpack(t, dir)
	if got := len(journaltest.On(copied, "#")); got != len(events) {
		t.Fatalf("the copy has %d of %d events", got, len(events))
	}
	decodes(t, events)
	for _, q := range questions(journaltest.Must(copied.Runs())) {
		answer := q.ask(elsewhere)
		if answer == "" {
			t.Errorf("pawl %q says nothing", q.args)
		}
		w.Must(os.WriteFile(filepath.Join(dir, q.file), []byte(answer), 0o644))
	}
}

func TestKeptJournalsOpenWhole(t *testing.T) {
	t.Parallel()
	for _, entry := range journaltest.Must(os.ReadDir("testdata")) {
		t.Run(entry.Name(), func(t *testing.T) {
			dir := filepath.Join("testdata", entry.Name())
			w, j := unpack(t, dir)
			if j.Lost() != 0 {
				t.Errorf("%d events are lost", j.Lost())
			}
			decodes(t, journaltest.On(j, "#"))
			runs := journaltest.Must(j.Runs())
			if len(runs) != 2 {
				t.Fatalf("it has the runs %v", runs)
			}
			for _, q := range questions(runs) {
				got, path := q.ask(w), filepath.Join(dir, q.file)
				if *reword && filepath.Ext(path) == ".txt" {
					w.Must(os.WriteFile(path, []byte(got), 0o644))
				}
				want := string(journaltest.Must(os.ReadFile(path)))
				if filepath.Ext(path) == ".jsonl" && !slices.EqualFunc(values(t, got), values(t, want), holds) || filepath.Ext(path) != ".jsonl" && got != want {
					t.Errorf("pawl %q gives\n%s\nand %s has\n%s", q.args, got, path, want)
				}
			}
			w.Holds(w.Pawl("report", string(runs[1].ID), "-o", "-").Exits(0).Out, "Half a cent rounds up.", "ok 2 - half", "rounding reviewed")
		})
	}
}

// decodes has each fact read into its type and written again, which shows a field
// that has been renamed or dropped.
func decodes(t *testing.T, events []event.Event) {
	t.Helper()
	facts := delivery.Facts()
	maps.Copy(facts, agent.Transcript())
	for _, add := range []func(event.Reader){
		event.Reads[gate.Intent], event.Reads[gate.Outcome], event.Reads[gate.Leased], event.Reads[check.Receipt],
		event.Reads[workspace.Changed], event.Reads[workspace.Moved], event.Reads[workspace.Entered], event.Reads[workspace.Left],
		event.Reads[ladder.Question], event.Reads[ladder.Answer],
	} {
		add(facts)
	}
	// The types of these are private; pawl grants and pawl notes show what they hold.
	shown := []event.Filter{"fact/grant/#", "fact/note/#"}
	for _, e := range events {
		fact, err := facts.Read(e)
		switch stored := values(t, string(e.Payload)); {
		case err != nil:
			t.Error(err)
		case fact == nil && e.Topic.Plane() == event.Facts && !e.Topic.In(shown):
			t.Errorf("nothing reads event %d, on %s", e.ID, e.Topic)
		case fact != nil:
			if again := journaltest.Must(json.Marshal(fact)); !holds(values(t, string(again))[0], stored[0]) {
				t.Errorf("event %d, on %s, is\n%s\nand reads as\n%s", e.ID, e.Topic, e.Payload, again)
			}
		}
	}
}

func values(t *testing.T, lines string) (all []any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(lines))
	for decoder.UseNumber(); decoder.More(); {
		var value any
		journaltest.Check(t, decoder.Decode(&value))
		all = append(all, value)
	}
	return all
}

// holds reports whether got is want, apart from fields that only got has.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for key, value := range want {
			ok = ok && holds(object[key], value)
		}
		return ok
	case []any:
		list, ok := got.([]any)
		return ok && slices.EqualFunc(list, want, holds)
	}
	return got == want
}
