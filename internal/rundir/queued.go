package rundir

import (
	"encoding/json"

	"pawl/internal/event"
	"pawl/internal/journal"
)

// A Hold is the part of a remote run's place that says who drives it.
type Hold struct {
	Worker string `json:"worker"` // empty while none has the run
}

// Queued reports whether a fleet's run waits for a worker, as far as the journal's
// copy goes. One that has ended does so again once it is resumed or answered.
func Queued(j *journal.Journal, run event.RunID) bool {
	var hold Hold
	remote, _ := j.Remote(run) // The caller's next read meets the same fault.
	return remote.Live && json.Unmarshal([]byte(remote.Place), &hold) == nil && hold.Worker == ""
}
