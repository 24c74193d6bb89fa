package policy

import (
	"errors"
	"testing"

	"pawl/internal/event"
)

func isUsage(err error) bool {
	_, ok := errors.AsType[*event.UsageError](err)
	return ok
}

func TestOnlyAuthorsWrite(t *testing.T) {
	for name, writes := range map[string]bool{"planner": false, "implementer": true, "reviewer": false, "fixer": true, "agent": true} {
		if role, err := ParseRole(name); err != nil || string(role) != name || role.Writes() != writes {
			t.Errorf("%s: got %q, writes %v, %v", name, role, role.Writes(), err)
		}
	}
	for _, name := range []string{"", "Planner", "admin"} {
		if _, err := ParseRole(name); !isUsage(err) || Role(name).Writes() {
			t.Errorf("%q: got %v, writes %v", name, err, Role(name).Writes())
		}
	}
}
