package delivery

import (
	"fmt"
	"slices"
	"strings"

	"pawl/internal/brief"
	"pawl/internal/check"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// A Verdict is what a review says of the product.
type Verdict string

// The verdicts.
const (
	Pass     Verdict = "pass"
	Fail     Verdict = "fail"
	Unproven Verdict = "blocked"
)

// A Review is the judgement of one round. Its JSON form is review-N.json.
type Review struct {
	Cycle        int            `json:"cycle"`
	Attempt      int            `json:"release_attempt,omitempty"`
	Phase        brief.Phase    `json:"phase"`
	Source       tree.Hash      `json:"source_state"`
	Verdict      Verdict        `json:"verdict"`
	Summary      string         `json:"summary,omitempty"`
	Criteria     []Criterion    `json:"criteria"`
	Findings     []Finding      `json:"findings"`
	Verification []Verification `json:"verification"`
	// Tests are the changed files that are tests or configure checks.
	Tests   []tree.Path `json:"changed_tests,omitempty"`
	Notes   []string    `json:"notes,omitempty"`
	Remarks []string    `json:"remarks,omitempty"`

	// Exhibits are the files that the review cites.
	Exhibits []Exhibit `json:"-"`
	blockers []string
}

// A Criterion is how one of the brief's stands.
type Criterion struct {
	ID     brief.CriterionID `json:"id"`
	Text   string            `json:"text"`
	Phase  brief.Phase       `json:"phase"`
	Status check.Status      `json:"status"`
	Checks []brief.CheckID   `json:"checks"`
	Note   string            `json:"note,omitempty"`
}

// A FindingID is R, the cycle, a dash and a number.
type FindingID string

// A Finding is one defect, whoever found it.
type Finding struct {
	ID           FindingID `json:"id"`
	Severity     Severity  `json:"severity"`
	Scope        Scope     `json:"scope"`
	File         *string   `json:"file"`
	Issue        string    `json:"issue"`
	Trigger      string    `json:"trigger"`
	Evidence     []string  `json:"evidence"`
	SuggestedFix string    `json:"suggested_fix"`
	// Rule is empty for a reviewer's finding.
	Rule check.Rule `json:"rule,omitempty"`
}

// Blocks reports whether f fails its review.
func (f Finding) Blocks() bool { return f.Scope == InScope && f.Severity != Low }

// A Verification is how one check stands.
type Verification struct {
	ID         brief.CheckID       `json:"id"`
	Criteria   []brief.CriterionID `json:"criteria"`
	Required   bool                `json:"required"`
	Phase      brief.Phase         `json:"phase"`
	ExecutedBy string              `json:"executed_by"`
	Kind       brief.Kind          `json:"kind"`
	Target     string              `json:"target"`
	Command    string              `json:"command_or_steps"`
	Expected   string              `json:"expected"`
	Actual     string              `json:"actual"`
	Status     check.Status        `json:"status"`
	Evidence   []string            `json:"evidence"`
	Blocker    *string             `json:"blocker"`
	Red        *check.Red          `json:"red,omitempty"`
}

// Name returns the review's file name, without its extension.
func (r Review) Name() string {
	if r.Attempt > 0 {
		return fmt.Sprint("release-review-", r.Attempt)
	}
	return fmt.Sprint("review-", r.Cycle)
}

// Blocking returns the findings that fail the review.
func (r Review) Blocking() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !f.Blocks() })
}

// Reason gives the ground of the verdict in a sentence or two.
func (r Review) Reason() string {
	switch blocking := r.Blocking(); {
	case len(blocking) > 1:
		return fmt.Sprintf("%s (The first of %d findings.)", text.Line(blocking[0].Issue, 400), len(blocking))
	case len(blocking) == 1:
		return text.Line(blocking[0].Issue, 400)
	case len(r.blockers) > 0:
		return strings.Join(r.blockers, " ")
	}
	passed := slices.DeleteFunc(slices.Clone(r.Verification), func(v Verification) bool { return v.Status != check.Pass })
	return fmt.Sprintf("%s passed on source %s.", text.Count(len(passed), "check"), r.Source.Short())
}

// EvidenceOf names the file that holds a receipt's output.
func EvidenceOf(name string, r check.Receipt) Exhibit {
	return Exhibit{fmt.Sprintf("evidence/%s-%s-%s.log", name, r.Tree, r.Output.Short()), r.Output}
}

func nullable(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
