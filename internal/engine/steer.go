package engine

import (
	"strings"

	"pawl/internal/bus"
	"pawl/internal/event"
	"pawl/internal/ladder"
	"pawl/internal/policy"
	"pawl/internal/rundir"
	"pawl/internal/text"
)

// A Steering is the user's word to the roles of a run.
type Steering struct {
	Text string `json:"text"`
}

// Topic implements event.Fact.
func (Steering) Topic() event.Topic { return "signal/steer" }

// Steer tells a run's role something at its next step, and every later role at
// its first. It changes nothing in the brief.
func (e *Engine) Steer(record *rundir.Record, words string) error {
	if record.Final(record.Terms) {
		return event.Usagef("%s is over", record.ID)
	}
	if words = strings.TrimSpace(words); words == "" || len(words) > ladder.MaxText {
		return event.Usagef("say something, in up to %s", text.Bytes(ladder.MaxText))
	}
	secrets, err := e.Secrets(record.Workspace)
	if err != nil {
		return err
	}
	return e.Journal.Thread(record.ID, event.Human).Record(Steering{secrets.String(words)})
}

// signals returns what the role has yet to hear. Each signal is passed on, a few
// at a step so that no flood can fill a context.
func (s *stage) signals(after event.ID) (string, event.ID) {
	signals, _ := bus.Signals(s.thread, s.grants, after) // A journal that cannot be read stops the run at its next step.
	var m message
	for _, e := range signals {
		if m.Len() > s.kit.Room() {
			break
		}
		switch after = e.ID; {
		case e.Topic == Cancellation{}.Topic(), s.role == policy.Reviewer && policy.RoleOf(e.Sender) != "":
		case e.Topic == Steering{}.Topic() && e.Sender == event.Human:
			steering, _ := event.Decode[Steering](e) // Then it says nothing.
			m.linef("The user says: %s", steering.Text)
		default:
			m.data("A signal, "+string(e.Topic)+" from "+string(e.Sender)+":", text.Clip(string(e.Payload), 2000))
		}
	}
	return m.String(), after
}
