package engine

import (
	"fmt"
	"time"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/rundir"
)

// observe takes each event that the run commits.
func (r *Run) observe(e event.Event) {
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
