package fleet

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"pawl/internal/agent"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/ladder"
	"pawl/internal/rundir"
	"pawl/internal/workspace"
)

// A worker's log is taken for what happened in its run, and for nothing else. So
// it cannot grant, schedule or commission anything on a submitter's machine.
var (
	imported = []event.Filter{"fact/#", "signal/#", "in/human/#"}
	withheld = []event.Filter{
		"fact/grant/#", "fact/schedule/#", "fact/note/#", "fact/mail/#", "fact/journal/#", "fact/ask/seen",
		event.Filter(ladder.Raised), event.Filter(gate.Leased{}.Topic()),
		event.Filter(workspace.Applied{}.Topic()), event.Filter(workspace.Undone{}.Topic()),
	}
)

// A place is how far a copy has followed its line, and what it needs of the order.
type place struct {
	standing
	Labels   Labels `json:"labels,omitempty"`
	Revision string `json:"revision,omitempty"`
	// Stopped means that the copy has an end that the log lacks.
	Stopped bool `json:"stopped,omitempty"`
}

func (p place) String() string {
	encoded, _ := json.Marshal(p) // It is plain data.
	return string(encoded)
}

func placeOf(remote journal.Remote) (p place, err error) {
	err = json.Unmarshal([]byte(remote.Place), &p)
	return p, err
}

// An adapter puts the events of a run's log in the terms of this machine.
type adapter struct {
	run     event.RunID
	place   place
	runsDir string
}

// adaptable reads the facts that an adapter checks, or changes.
var adaptable = sync.OnceValue(func() event.Reader {
	facts := delivery.Facts()
	event.Reads[rundir.Request](facts)
	event.Reads[agent.Said](facts)
	event.Reads[ladder.Question](facts)
	event.Reads[ladder.Answer](facts)
	return facts
})

func (a adapter) adapt(row journal.Row, here func(event.ID) event.ID) ([]journal.Row, error) {
	if row.Correlation != a.run || !row.Topic.In(imported) || row.Topic.In(withheld) {
		return nil, nil
	}
	if row.Key != "" { // Keys are shared by all runs.
		row.Key = string(a.run) + " " + row.Key
	}
	fact, err := adaptable().Read(row.Event)
	switch fact := fact.(type) {
	case rundir.Request:
		fact.RunsDir, fact.Origin = a.runsDir, rundir.Origin{}
		if row = carrying(row, fact); a.place.Stopped {
			return []journal.Row{row, a.madeUp(row.At, delivery.Resumed{Terms: fact.Terms})}, nil
		}
	case workspace.Baseline:
		// Seen from here the run works in a copy, of a commit that the worker lacks.
		fact.Isolated, fact.Revision = true, a.place.Revision
		row = carrying(row, fact)
	case agent.Said:
		fact.Mail = here(fact.Mail)
		row = carrying(row, fact)
	case ladder.Answer:
		if here(fact.Ask) == 0 {
			return nil, nil
		}
		row = answering(row, fact, here(fact.Ask))
	case delivery.Ended:
		fact.Reason = renumber(fact.Reason, here)
		row = carrying(row, fact)
	}
	return []journal.Row{row}, err
}

// renumber has the advice to answer an ask name the ID that it has here.
func renumber(reason string, here func(event.ID) event.ID) string {
	const advice = "pawl answer %d TEXT"
	var ask event.ID
	if at := strings.LastIndex(reason, "pawl answer "); at >= 0 {
		if _, err := fmt.Sscanf(reason[at:], advice, &ask); err == nil && here(ask) != 0 {
			return reason[:at] + strings.Replace(reason[at:], fmt.Sprintf(advice, ask), fmt.Sprintf(advice, here(ask)), 1)
		}
	}
	return reason
}

// madeUp returns an event that the copy has, and the log does not.
func (a adapter) madeUp(at time.Time, fact event.Fact) journal.Row {
	return carrying(journal.Row{Event: event.Event{Sender: event.Runtime, At: at, Correlation: a.run}}, fact)
}
