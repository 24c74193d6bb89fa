package fleet

import (
	"encoding/json"
	"fmt"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/ladder"
)

// sayable returns a reader of all that a submitter can put in a run's journal.
// None of it is a grant or a receipt.
func sayable() event.Reader {
	facts := event.Reader{}
	event.Reads[engine.Cancellation](facts)
	event.Reads[engine.Steering](facts)
	event.Reads[delivery.Waiver](facts)
	event.Reads[delivery.Attestation](facts)
	event.Reads[ladder.Answer](facts)
	return facts
}

// humanly returns the event that a word becomes on a worker, if any. Its key is
// the same each time that the event is sent.
func humanly(run event.RunID, n note) (journal.Row, bool) {
	said := n.word.Said
	if said == nil {
		return journal.Row{}, false
	}
	fact, err := sayable().Read(said.Event)
	if fact == nil || err != nil {
		return journal.Row{}, false
	}
	row := carrying(journal.Row{Event: event.Event{Sender: event.Human, At: said.At, Correlation: run}, Key: fmt.Sprint("said ", said.At.UnixMicro())}, fact)
	if answer, ok := fact.(ladder.Answer); ok {
		return answering(row, answer, answer.Ask), answer.Ending == ladder.Answered // The worker's own clock decides on an expiry.
	}
	return row, true
}

// carrying returns row with another fact in it.
func carrying(row journal.Row, fact event.Fact) journal.Row {
	row.Topic = fact.Topic()
	row.Payload, _ = json.Marshal(fact) // It was decoded from JSON, or is plain data.
	return row
}

// answering returns row as the answer to an ask, under the ladder's key for that.
func answering(row journal.Row, answer ladder.Answer, ask event.ID) journal.Row {
	answer.Ask, row.Key = ask, fmt.Sprint(ask)
	return carrying(row, answer)
}
