package engine

import (
	"pawl/internal/delivery"
	"pawl/internal/rundir"
)

// recount tells a later run of an earlier one: what was asked, and what came of it.
func recount(r *rundir.Record) string {
	var m message
	m.linef("The user asked: %s", r.Task)
	if r.Mode == delivery.Exec && len(r.Handoffs) > 0 {
		m.linef("The answer was: %s", r.Handoffs[0].Summary)
	} else if r.Frozen != nil {
		m.linef("Its brief was:\n%s", r.Frozen.TOML())
	}
	if r.Ended != nil {
		m.linef("It ended %s, having changed %q. %s", r.Ended.Status, r.Ended.Changed, r.Ended.Reason)
	}
	for _, review := range r.Standing() {
		for _, f := range review.Findings {
			m.linef("An open finding (%s, %s): %s", f.Severity, f.Scope, describe(f))
		}
	}
	return m.String()
}
