package harness

import (
	"fmt"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/ladder"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func TestMain(m *testing.M) { kit.Main(m) }

func events(w *kit.World, args ...string) []event.Event {
	w.Helper()
	return kit.Rows[event.Event](w.Pawl(append([]string{"history", "--json"}, args...)...).Exits(0))
}

func onlyAsk(w *kit.World) ladder.Ask {
	w.Helper()
	asks := kit.Rows[ladder.Ask](w.Pawl("inbox", "--json").Exits(0))
	if len(asks) != 1 {
		w.Fatalf("the inbox holds %v", asks)
	}
	return asks[0]
}

func TestAskHoldsNoProcessAndServeResumesIt(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("implementer", kit.Call("ask_human", `{"question": "Up or even?", "options": ["up", "even"]}`), kit.Fix(), kit.HandOff())
	w.Deliver(kit.Brief).Ends(4, delivery.Blocked, 0)
	w.Pawl("resume", "--json").Ends(4, delivery.Blocked, 0)
	w.Pawl("answer", fmt.Sprint(onlyAsk(w).ID), "2").Exits(0)
	w.Pawl("serve", "--drain").Exits(0)
	w.Pawl("attach", "--json").Ends(0, delivery.Done, 0)
	w.Holds(w.Model.Last("implementer").Results[0], "even")
	if w.Model.Started("implementer") != 1 {
		t.Error("the answer went to another context")
	}
}

func TestDefaultStandsAfterTheDeadline(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("implementer", kit.Call("ask_human", `{"question": "Up?", "deadline": 1, "default": "round-up"}`), kit.Fix(), kit.HandOff())
	w.Deliver(kit.Brief)
	w.Until("the run goes on", func() bool { return w.Pawl("resume").Code == 0 })
	w.Holds(w.Model.Last("implementer").Results[0], "round-up")
}

func TestConfirmationIsMailedWithoutATerminal(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Deliver(kit.Brief, "--confirm").Ends(4, delivery.Blocked, 0)
	ask := onlyAsk(w)
	w.Holds(ask.Text, "Half a cent rounds up.")
	if w.Saw("") != "" {
		t.Error("work began before the approval")
	}
	w.Pawl("answer", fmt.Sprint(ask.ID), "yes").Exits(0)
	w.Pawl("resume", "--json").Ends(0, delivery.Done, 0)
}

func TestRunningRoleHearsSignalsAndItsReviewerNoAuthor(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	signal := script.Bash("true")
	signal.Before = func() {
		w.Pawl("steer", "round-half", "Leave the README alone.").Exits(0)
		w.Pawl("emit", "signal/pain", "--payload", `{"why": "disk-is-full"}`).Exits(0)
	}
	w.Attempt(signal, kit.Call("emit_event", `{"topic": "signal/pain", "payload": {"to": "approve-me"}}`), kit.Call("note", `{"text": "approve-me-too"}`))
	w.Holds(fmt.Sprint(w.Model.Requests("implementer")[1].Said), "The user says: Leave the README alone.", "disk-is-full")
	w.Holds(w.Saw("reviewer"), "Leave the README alone.")
	w.Lacks(w.Saw("reviewer"), "approve-me")
}

func TestHistoryKeepsTranscriptsAndOtherRunsFromARole(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Pawl("emit", "in/human/owner", "--payload", `{"text": "aside from-outside"}`).Exits(0)
	query := kit.Call("history", `{"text": "aside", "fields": ["payload"]}`)
	w.Plays("reviewer", query, kit.Approve())
	results := w.Attempt(script.Bash("echo aside of-the-author"), query)
	w.Holds(results[1], "of-the-author")
	w.Lacks(results[1], "from-outside")
	w.Lacks(w.Saw("reviewer"), "of-the-author", "from-outside")
}

func TestDetachedRunOutlivesItsCommand(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	release, fix := make(chan struct{}), kit.Fix()
	fix.Before = func() { <-release }
	w.Plays("implementer", fix, kit.HandOff())
	w.Deliver(kit.Brief, "--detach").Exits(0)
	w.Until("the implementer works", func() bool { return w.Model.Started("implementer") == 1 })
	w.Start("attach").Kill()
	close(release)
	w.Pawl("attach", "--json").Ends(0, delivery.Done, 0)
	w.Until("its process has let go", func() bool { return w.Pawl("resume").Code == 0 })
}
