package digest

import (
	"strings"
	"time"

	"pawl/internal/delivery"
	"pawl/internal/rundir"
)

// How a run stands while it has no end.
var (
	queued      = Point{Neutral, "Queued"}
	running     = Point{Busy, "Running"}
	interrupted = Point{Wary, "Interrupted"}
)

// startup is how long a new run may wait for the process that it was detached to.
const startup = 3 * time.Second

// Starting reports whether a run is so new that its process may be on its way.
func Starting(r *rundir.Record) bool {
	return r.Ended == nil && r.Baseline == nil && time.Since(r.Began) < startup
}

// StatusOf names how a run has ended.
func StatusOf(ended delivery.Ended) Point {
	if ended.Status == delivery.DoneWithNotes && ended.Verdict == delivery.Fail {
		return Point{Bad, "Failed"}
	}
	words := strings.ReplaceAll(string(ended.Status), "_", " ")
	status := Point{Wary, strings.ToUpper(words[:1]) + words[1:]}
	if ended.ExitCode() == 0 {
		status.Tone = Good
	} else if ended.Status == delivery.NeedsHuman {
		status.Tone = Bad
	}
	return status
}
