package rundir

import (
	"fmt"

	"pawl/internal/event"
)

// A Resource is a worktree, a process or a build's output that a run has made.
type Resource struct {
	Kind     string `json:"kind"`
	Identity string `json:"identity"`
	Purpose  string `json:"purpose"`
	// Fate is empty while it is in use.
	Fate string `json:"fate,omitempty"`
}

// Topic implements event.Fact.
func (Resource) Topic() event.Topic { return "fact/resource" }

func (r Resource) String() string {
	if r.Fate == "" {
		return fmt.Sprintf("%s %s, for %s", r.Kind, r.Identity, r.Purpose)
	}
	return fmt.Sprintf("%s %s: %s", r.Kind, r.Identity, r.Fate)
}
