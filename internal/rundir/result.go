package rundir

import (
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/tree"
)

// A Result is how a run stands, for scripts and for mail.
type Result struct {
	Type string      `json:"type"`
	Run  event.RunID `json:"run"`
	Dir  string      `json:"dir"`
	delivery.Ended
	Answer string `json:"answer,omitempty"` // an exec agent's
	Commit string `json:"commit,omitempty"`
}

// Result returns the result of a run that ends with e.
func (r *Record) Result(e delivery.Ended) Result {
	result := Result{Type: "result", Run: r.ID, Dir: r.Dir(), Ended: e, Commit: r.Commit}
	if r.Mode == delivery.Exec && len(r.Handoffs) > 0 {
		result.Answer = r.Handoffs[0].Summary
	}
	return result
}

// Outcome returns how the run ended. One that has not has its [Record.Condition].
func (r *Record) Outcome() Result {
	if r.Ended != nil {
		return r.Result(*r.Ended)
	}
	e := r.Ending(delivery.Blocked, "The run has not ended.")
	e.Status, e.Changed = delivery.Status(r.Condition()), []tree.Path{}
	return r.Result(e)
}
