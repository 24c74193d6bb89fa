package delivery

import (
	"slices"

	"pawl/internal/brief"
	"pawl/internal/check"
)

// An Opinion is a reviewer's artifact.
type Opinion struct {
	Summary  string      `json:"summary"`
	Criteria []Appraisal `json:"criteria" jsonschema:"One for every criterion"`
	Findings []Claim     `json:"findings"`
	Rulings  []Ruling    `json:"rulings,omitempty" jsonschema:"On the subjects that the runtime put to you"`
}

// An Appraisal is a reviewer's status for one criterion.
type Appraisal struct {
	ID     brief.CriterionID `json:"id"`
	Status check.Status      `json:"status" jsonschema:"pass, fail or blocked"`
	Note   string            `json:"note,omitempty" jsonschema:"What you saw, or what is missing"`
}

// A Claim is a finding as a reviewer gives it.
type Claim struct {
	Severity     Severity `json:"severity" jsonschema:"critical, high, medium or low"`
	Scope        Scope    `json:"scope" jsonschema:"in_scope or out_of_scope"`
	File         string   `json:"file,omitempty" jsonschema:"PATH or PATH:LINE"`
	Issue        string   `json:"issue"`
	Trigger      string   `json:"trigger" jsonschema:"How to reproduce it"`
	SuggestedFix string   `json:"suggested_fix"`
}

// A Ruling is a reviewer's answer to a question of the runtime.
type Ruling struct {
	Subject   string `json:"subject"`
	Justified bool   `json:"justified"`
	Reason    string `json:"reason"`
}

// A Severity is how much a finding matters.
type Severity string

// The severities.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
)

// A Scope says whether a finding is the task's to mend.
type Scope string

// The scopes.
const (
	InScope    Scope = "in_scope"
	OutOfScope Scope = "out_of_scope"
)

func (o *Opinion) ruling(subject string) Ruling {
	if o != nil {
		if i := slices.IndexFunc(o.Rulings, func(r Ruling) bool { return r.Subject == subject }); i >= 0 {
			return o.Rulings[i]
		}
	}
	return Ruling{}
}

func (o *Opinion) appraisal(id brief.CriterionID) Appraisal {
	if o != nil {
		if i := slices.IndexFunc(o.Criteria, func(a Appraisal) bool { return a.ID == id }); i >= 0 {
			return o.Criteria[i]
		}
	}
	return Appraisal{}
}

// blocks reports whether the reviewer holds up a criterion that no check does.
func (o *Opinion) blocks(b brief.Brief, r Round) bool {
	return slices.ContainsFunc(o.Criteria, func(a Appraisal) bool { return a.Status == check.Blocked && !r.wasBlocked(b, a.ID) })
}

// wasBlocked reports whether the matrix blocks a required check of a criterion, so
// that a reviewer who calls it blocked says nothing new.
func (r Round) wasBlocked(b brief.Brief, id brief.CriterionID) bool {
	return slices.ContainsFunc(b.ChecksOf(id, r.Phase()), func(c brief.Check) bool {
		return c.Required && r.Matrix.Result(c.ID).Status == check.Blocked
	})
}

// Subjects returns what the round puts to its reviewer: each question's, and
// each check that a human has attested on this source.
func (r Round) Subjects() (subjects []string) {
	for _, q := range r.Matrix.Questions {
		subjects = append(subjects, q.Subject)
	}
	for _, a := range r.Attestations {
		if a.Source == r.Matrix.Source {
			subjects = append(subjects, string(a.Check))
		}
	}
	return subjects
}
