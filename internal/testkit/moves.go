package testkit

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pawl/internal/brief"
	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/model/script"
)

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

// Meanwhile returns move, and has do happen the first time that it is asked for.
func Meanwhile(move script.Move, do func()) script.Move {
	move.Before = sync.OnceFunc(do)
	return move
}

// Together returns one move with the calls of several.
func Together(moves ...script.Move) (all script.Move) {
	for _, move := range moves {
		all.Calls = slices.Concat(all.Calls, move.Calls)
	}
	return all
}
