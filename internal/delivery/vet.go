package delivery

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"pawl/internal/brief"
	"pawl/internal/check"
)

const maxFindings = 100

// mending lists what is wrong with an artifact.
type mending []string

func (m *mending) unless(sound bool, format string, args ...any) {
	if !sound {
		*m = append(*m, fmt.Sprintf(format, args...))
	}
}

func (m mending) err() error {
	if len(m) == 0 {
		return nil
	}
	return errors.New("mend this and submit again:\n- " + strings.Join(m, "\n- "))
}

func said(s string) bool { return strings.TrimSpace(s) != "" }

// VetOpinion says why o cannot be the review of the current round, if it cannot.
func (s State) VetOpinion(o Opinion) error {
	var m mending
	r := s.Round()
	criteria := s.Frozen.CriteriaOf(r.Phase())
	m.unless(said(o.Summary), "summary is empty")
	for _, c := range criteria {
		m.unless(o.appraisal(c.ID).ID != "", "criteria lacks %s", c.ID)
	}
	for i, a := range o.Criteria {
		m.unless(slices.ContainsFunc(criteria, func(c brief.Criterion) bool { return c.ID == a.ID }), "%q is no criterion of this review", a.ID)
		m.unless(!slices.ContainsFunc(o.Criteria[:i], func(b Appraisal) bool { return b.ID == a.ID }), "criteria has %s twice", a.ID)
		m.unless(slices.Contains([]check.Status{check.Pass, check.Fail, check.Blocked}, a.Status), "the status of %s must be pass, fail or blocked", a.ID)
	}
	m.unless(len(o.Findings) <= maxFindings, "give at most %d findings", maxFindings)
	for i, f := range o.Findings {
		m.unless(slices.Contains([]Severity{Critical, High, Medium, Low}, f.Severity), "findings[%d].severity must be critical, high, medium or low", i)
		m.unless(f.Scope == InScope || f.Scope == OutOfScope, "findings[%d].scope must be in_scope or out_of_scope", i)
		m.unless(said(f.Issue) && said(f.Trigger), "findings[%d] needs an issue and a trigger", i)
	}
	subjects := r.Subjects()
	for i, ruling := range o.Rulings {
		m.unless(slices.Contains(subjects, ruling.Subject), "rulings[%d].subject must be exactly one that was put to you: %q", i, subjects)
		m.unless(o.ruling(ruling.Subject) == ruling, "rulings has %q twice", ruling.Subject)
		m.unless(said(ruling.Reason), "rulings[%d] needs a reason", i)
	}
	return m.err()
}

// VetHandoff says why h cannot end the current author's work, if it cannot.
func (s State) VetHandoff(h HandedOff) error {
	var m mending
	m.unless(said(h.Summary), "summary is empty")
	if s.Fixes == 0 || h.Cannot != "" {
		return m.err()
	}
	findings := Judge(s, s.Round()).Findings
	for _, f := range findings {
		m.unless(!f.Blocks() || slices.ContainsFunc(h.Responses, func(r Response) bool { return r.Finding == f.ID }), "responses lacks %s", f.ID)
	}
	for i, r := range h.Responses {
		m.unless(slices.ContainsFunc(findings, func(f Finding) bool { return f.ID == r.Finding }), "%q is no finding of this review", r.Finding)
		m.unless(!slices.ContainsFunc(h.Responses[:i], func(e Response) bool { return e.Finding == r.Finding }), "responses has %s twice", r.Finding)
		m.unless(said(r.Note), "the response to %s needs a note", r.Finding)
	}
	return m.err()
}

// VetHuman says why a human can neither waive nor attest a check, if they cannot.
func (s State) VetHuman(id brief.CheckID) error {
	if s.Frozen == nil {
		return errors.New("the run has no brief yet")
	}
	switch c, ok := s.Frozen.Check(id); {
	case !ok:
		return fmt.Errorf("the brief has no check %q", id)
	case c.Needs == "":
		return fmt.Errorf("%s is a check that pawl runs itself; only one that needs a device or a host is left to a person", id)
	case s.Final(s.Terms):
		return errors.New("the run is over")
	}
	return nil
}
