// Package check runs a brief's checks and says what they prove.
//
// Exit 0 is easy to counterfeit, so a check is tried on up to five trees, each
// a throwaway view without whatever the diff hides: the final source, the
// baseline, the old tests on the new source, the new tests on the old source,
// and the final source with a test that must fail. A tree is tried only when a
// rule needs it and no equal tree has answered. Nothing here asks a model.
package check

import (
	"fmt"
	"slices"

	"pawl/internal/brief"
	"pawl/internal/event"
	"pawl/internal/tree"
)

// A Status is the standing of a check or a criterion.
type Status string

// The statuses.
const (
	Pass          Status = "pass"
	Fail          Status = "fail"
	Blocked       Status = "blocked"
	Waived        Status = "waived"
	NotApplicable Status = "not_applicable"
)

// A Matrix is all that the checks of one phase show about one source state.
type Matrix struct {
	Source  tree.Hash   `json:"source"`
	Changed []tree.Path `json:"changed"`
	// Tests are the changed files that are tests or configure checks.
	Tests     []tree.Path `json:"tests,omitempty"`
	Results   []Result    `json:"results"`
	Defects   []Defect    `json:"defects,omitempty"`
	Questions []Question  `json:"questions,omitempty"`
	// Notes qualify a pass. Remarks only describe the evidence.
	Notes   []string `json:"notes,omitempty"`
	Remarks []string `json:"remarks,omitempty"`
	// Hints are what facts cannot settle, for a reviewer to look into.
	Hints []string `json:"hints,omitempty"`
}

// Topic implements event.Fact.
func (Matrix) Topic() event.Topic { return "fact/check/matrix" }

// Result returns the result of one check, which is zero if it is of another phase.
func (m Matrix) Result(id brief.CheckID) Result {
	if i := slices.IndexFunc(m.Results, func(r Result) bool { return r.Check == id }); i >= 0 {
		return m.Results[i]
	}
	return Result{}
}

// A Result is how one check stands.
type Result struct {
	Check   brief.CheckID `json:"check"`
	Status  Status        `json:"status"`
	Actual  string        `json:"actual"`
	Blocker string        `json:"blocker,omitempty"`
	Red     *Red          `json:"red,omitempty"`
	// Receipts start with that of the final source.
	Receipts []Receipt `json:"receipts,omitempty"`
}

// A Red is how a check failed without the change.
type Red struct {
	By    Cause    `json:"by"`
	Tests []string `json:"tests,omitempty"` // the first few
	More  int      `json:"more,omitempty"`
}

// A Cause is what made a check red.
type Cause string

// The causes, strongest first.
const (
	ByAssertion  Cause = "assertion"
	ByError      Cause = "error" // a missing name or import, or a compile error
	ByExitStatus Cause = "exit_status"
)

func (c Cause) describe() string {
	switch c {
	case ByAssertion:
		return "a failed assertion"
	case ByError:
		return "an import, name or compile error"
	default:
		return "its exit status alone"
	}
}

func (r Red) String() string {
	switch {
	case len(r.Tests) == 0:
		return r.By.describe()
	case r.More > 0:
		return fmt.Sprintf("%s in %s and %d more", r.By.describe(), nameSome(r.Tests), r.More)
	default:
		return r.By.describe() + " in " + nameSome(r.Tests)
	}
}

// A Rule is a way in which a change can fall short of its checks.
type Rule string

// The rules.
const (
	Failed       Rule = "failed"
	Flaky        Rule = "flaky"
	NoTests      Rule = "no_tests"
	KnownFailure Rule = "known_failure"
	LostTest     Rule = "lost_test"
	Contradicted Rule = "contradicted"
	Disarmed     Rule = "disarmed"
	NeverRed     Rule = "never_red"
	NoChange     Rule = "no_change"
)

// A Defect is a broken rule. No model can clear it.
type Defect struct {
	Rule   Rule          `json:"rule"`
	Check  brief.CheckID `json:"check,omitempty"`
	File   tree.Path     `json:"file,omitempty"`
	Issue  string        `json:"issue"`
	Remedy string        `json:"remedy"`
	// Evidence is the run that shows it, if one does.
	Evidence *Receipt `json:"evidence,omitempty"`
}

// A Question is a defect unless a reviewer rules that its subject, a test or a
// file, was right to change.
type Question struct {
	Subject string `json:"subject"`
	Defect
}
