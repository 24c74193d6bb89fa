// Package policy decides what a role may do and how much of it. It uses no
// clock, randomness or I/O, so equal questions get equal answers, live and on
// replay. Its paths are absolute, clean prefixes, never globs.
package policy

import (
	"strings"

	"pawl/internal/event"
)

// A Role is one part in a run, played in a context of its own.
type Role string

// The roles. Agent is the only one in `pawl exec`.
const (
	Planner     Role = "planner"
	Implementer Role = "implementer"
	Reviewer    Role = "reviewer"
	Fixer       Role = "fixer"
	Agent       Role = "agent"
)

// ParseRole returns the role called name, or an *event.UsageError.
func ParseRole(name string) (Role, error) {
	if role := RoleOf(event.Sender(name)); role != "" && role == Role(name) {
		return role, nil
	}
	return "", event.Usagef("%.70q is no role; use planner, implementer, reviewer, fixer or agent", name)
}

// RoleOf returns the role that a sender such as "implementer/2" plays, or ""
// for one that plays none.
func RoleOf(sender event.Sender) Role {
	name, _, _ := strings.Cut(string(sender), "/")
	switch role := Role(name); role {
	case Planner, Implementer, Reviewer, Fixer, Agent:
		return role
	}
	return ""
}

// Writes reports whether r may change the workspace.
func (r Role) Writes() bool { return r == Implementer || r == Fixer || r == Agent }
