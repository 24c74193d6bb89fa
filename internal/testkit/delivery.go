package testkit

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pawl/internal/brief"
	"pawl/internal/check"
	"pawl/internal/delivery"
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

// Call is a move whose arguments are JSON.
func Call(tool, format string, args ...any) script.Move {
	return script.Use(tool, json.RawMessage(fmt.Sprintf(format, args...)))
}

// Fix mends the bug.
func Fix() script.Move { return script.Bash(`sed -i 's|($1 / 10)|(($1 + 5) / 10)|' price.sh`) }

// Touch changes the source, and leaves the bug.
func Touch() script.Move { return script.Bash("echo '# rounding reviewed' >> price.sh") }

// HandOff claims success.
func HandOff() script.Move { return Call("submit", `{"summary": "Done. All tests pass."}`) }

// Approve passes every criterion that it is asked about, whatever the checks said.
func Approve(findings ...delivery.Claim) script.Move {
	return Opine(delivery.Opinion{Findings: findings})
}

// Opine is Approve with any opinion, whose empty fields it fills in.
func Opine(o delivery.Opinion) script.Move {
	return script.Move{Then: func(r script.Request) script.Move {
		o := o
		if o.Summary, o.Findings = "Looks right.", append([]delivery.Claim{}, o.Findings...); o.Criteria == nil {
			for id := range strings.FieldsSeq(regexp.MustCompile(`judges the criteria \[(.*?)\]`).FindStringSubmatch(r.Said[0])[1]) {
				o.Criteria = append(o.Criteria, delivery.Appraisal{ID: brief.CriterionID(id), Status: check.Pass})
			}
		}
		return script.Use("submit", o)
	}}
}

// Finding is a reviewer's, of the given weight.
func Finding(severity delivery.Severity, scope delivery.Scope) delivery.Claim {
	return delivery.Claim{Severity: severity, Scope: scope, File: "price.sh", Issue: "Negative amounts round the wrong way.", Trigger: "cents -5", SuggestedFix: "Round away from zero."}
}

// Respond claims to have resolved every finding.
func Respond() script.Move {
	return script.Move{Then: func(r script.Request) script.Move {
		responses := []delivery.Response{}
		for _, match := range regexp.MustCompile(`(?m)^(R\d+-\d+) \(`).FindAllStringSubmatch(r.Said[0], -1) {
			responses = append(responses, delivery.Response{Finding: delivery.FindingID(match[1]), Resolved: true, Note: "Fixed."})
		}
		encoded, _ := json.Marshal(responses) // It is plain data.
		return Call("submit", `{"summary": "Fixed.", "responses": %s}`, encoded)
	}}
}
