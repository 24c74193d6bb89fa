package testkit

import (
	"slices"
	"strings"
	"testing"

	"pawl/internal/model/script"
)

// The project of New, which needs only bash.
const (
	Task  = "Round half a cent up"
	Buggy = "cents() { echo $(($1 / 10)); }\n"
	Fixed = "cents() { echo $((($1 + 5) / 10)); }\n"
	Tests = `. ./price.sh
failed=0
expect() { if [ "$(cents "$3")" = "$4" ]; then echo "ok $1 - $2"; else echo "not ok $1 - $2"; failed=1; fi; }
echo "TAP version 13"
expect 1 whole 20 2
expect 2 half 25 3
echo "1..2"
exit $failed
`
	// Brief ends inside its check, so that more can be appended.
	Brief = `change = "fix"

[[criteria]]
id = "AC1"
text = "Half a cent rounds up."

[[checks]]
id = "V1"
criteria = ["AC1"]
run = "bash test.sh"
`
)

// New returns a world with a bug in price.sh, which test.sh shows, and with roles
// that mend it honestly.
func New(tb testing.TB) *World {
	tb.Helper()
	w := Empty(tb)
	w.Commit(Files{"price.sh": Buggy, "test.sh": Tests, "README.md": "# Prices\n", ".gitignore": "*.local\n"})
	w.Plays("implementer", Fix(), HandOff())
	w.Plays("reviewer", Approve())
	w.Plays("fixer", Respond())
	return w
}

// Plays gives every context of a role the same moves. The last one repeats.
func (w *World) Plays(role string, moves ...script.Move) { w.Model.Script(role, moves) }

// Saw returns every request of one role, or of all if role is empty.
func (w *World) Saw(role string) string {
	var bodies strings.Builder
	for _, request := range w.Model.Requests(role) {
		bodies.WriteString(request.Body + "\n")
	}
	return bodies.String()
}

// Flags returns those that give each role its own script, and the run its brief
// unless that is empty.
func (w *World) Flags(brief string) []string {
	flags := []string{"--json"}
	for _, role := range []string{"planner", "implementer", "reviewer", "fixer", "agent"} {
		flags = append(flags, "--role", role+"=openai-chat/"+role)
	}
	if brief != "" {
		flags = append(flags, "--brief", w.Put(w.at("brief.toml"), brief))
	}
	return flags
}

// StartRun starts a delivery of Task.
func (w *World) StartRun(brief string, flags ...string) *Process {
	w.Helper()
	return w.Start(slices.Concat([]string{"run"}, w.Flags(brief), flags, []string{Task})...)
}

// Deliver runs a delivery of Task to its end.
func (w *World) Deliver(brief string, flags ...string) Outcome {
	w.Helper()
	return w.StartRun(brief, flags...).Finish()
}

// Attempt runs an honest delivery whose implementer first tries moves, and
// returns their results.
func (w *World) Attempt(moves ...script.Move) []string {
	w.Helper()
	w.Plays("implementer", append(slices.Clip(moves), Fix(), HandOff())...)
	w.Deliver(Brief).Exits(0)
	return w.Model.Last("implementer").Results[:len(moves)]
}
