package engine

import (
	"fmt"
	"time"

	"pawl/internal/agent"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/rundir"
	"pawl/internal/workspace"
)

// narrations name, on the obs/ plane, the facts that are told there.
var narrations = map[event.Topic]event.Topic{
	agent.Heard{}.Topic():       "obs/model/turn",
	agent.Retried{}.Topic():     "obs/model/retry",
	gate.Intent{}.Topic():       "obs/tool/call",
	agent.Answered{}.Topic():    "obs/tool/result",
	workspace.Changed{}.Topic(): "obs/fs/changed",
}

// observe takes each event that the run commits.
func (r *Run) observe(e event.Event) {
	if topic, told := narrations[e.Topic]; told {
		m := event.Message{Topic: topic, Payload: e.Payload}
		if len(m.Payload) > event.MaxNarration {
			m.Payload = fmt.Appendf(nil, `{"event":%d}`, e.ID)
		}
		_, _ = r.Journal().Thread(r.ID, e.Sender).Send(m) // Narration promises nothing.
	}
	if e.Topic == (gate.Connection{}).Topic() {
		if c, err := event.Decode[gate.Connection](e); err == nil && !c.Allowed {
			r.mu.Lock()
			r.refused = append(r.refused, c.Address())
			r.mu.Unlock()
		}
	}
	if r.Committed != nil {
		r.Committed(e)
	}
}

// takeRefused returns the hosts that were refused since it was last called.
func (r *Run) takeRefused() (hosts []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	hosts, r.refused = r.refused, nil
	return hosts
}

// notice is a line for whoever is watching, and no part of the ledger.
func notice(stage, format string, args ...any) rundir.Entry {
	return rundir.Entry{At: time.Now(), Stage: stage, Result: fmt.Sprintf(format, args...)}
}

func (r *Run) tell(entry rundir.Entry) {
	if r.Entered != nil {
		r.Entered(entry)
	}
}
