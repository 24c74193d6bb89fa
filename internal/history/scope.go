package history

import (
	"pawl/internal/event"
	"pawl/internal/policy"
)

const transcripts event.Filter = "fact/agent/#"

// A Scope is what one asker may see. The zero Scope is nothing.
type Scope struct {
	run      event.RunID
	topics   []event.Filter
	reviewer bool
}

// Everything is the human's scope.
func Everything() Scope { return Scope{topics: []event.Filter{"#"}} }

// Within is the scope of a role: its own run, and the topics that grants let it
// subscribe to. A reviewer sees nothing of any other role, whatever it holds.
func Within(run event.RunID, role policy.Role, grants policy.Grants) Scope {
	return Scope{run, grants.Filters(policy.Subscribe), role == policy.Reviewer}
}

func (s Scope) shows(e event.Event) bool {
	// An author's commands, mail and submits tell as much as its turns.
	if role := policy.RoleOf(e.Sender); s.reviewer && role != policy.Reviewer && (role != "" || transcripts.Match(e.Topic)) {
		return false
	}
	return s.run != "" && e.Correlation == s.run || e.Topic.In(s.topics)
}
