package delivery

import (
	"cmp"
	"fmt"
	"slices"

	"pawl/internal/brief"
	"pawl/internal/check"
)

// A judgement is a review in the making.
type judgement struct {
	Review
	brief brief.Brief
	round Round
	found int // findings of this cycle, in earlier rounds too
}

// Judge computes the review of a round that has a matrix. It fails on any
// in-scope finding of medium severity or more, is blocked while required
// evidence is missing, and passes otherwise.
func Judge(s State, r Round) Review {
	j := judgement{brief: *s.Frozen, round: r, Review: Review{
		Cycle: r.Cycle, Attempt: r.Attempt, Phase: r.Phase(), Source: r.Matrix.Source, Findings: []Finding{}, Verification: []Verification{},
		Tests: r.Matrix.Tests, Notes: slices.Clone(r.Matrix.Notes), Remarks: r.Matrix.Remarks,
	}}
	if r.Attempt > 0 {
		j.release(s)
	}
	for _, d := range r.Matrix.Defects {
		j.defect(d)
	}
	j.questions()
	for _, c := range j.brief.Checks {
		j.verify(c)
	}
	if r.Opinion != nil {
		j.Summary = r.Opinion.Summary
		for _, claim := range r.Opinion.Findings {
			j.find(claim, "")
		}
	}
	for _, c := range j.brief.CriteriaOf(j.Phase) {
		j.criterion(c)
	}
	if len(j.brief.Checks) == 0 {
		j.block("No check was given or found, so nothing is verified: start again, and name one with --check.")
	}
	if r.Opinion == nil && s.Reviewed() {
		j.block("No independent review has been made.")
	}
	switch {
	case len(j.Blocking()) > 0:
		j.Verdict = Fail
	case len(j.blockers) > 0:
		j.Verdict = Unproven
	default:
		j.Verdict = Pass
	}
	return j.Review
}

func (j *judgement) release(s State) {
	pre := s.beforeRelease(j.Cycle)
	j.found, j.Source = len(Judge(s, pre).Findings), pre.Matrix.Source
	released := j.round.Released
	if j.cite(EvidenceOf("release", *released)); released.Failed() {
		j.defect(check.Defect{
			Rule: check.Failed, Check: "release", Evidence: released,
			Issue: fmt.Sprintf("The release command failed (%v).", released), Remedy: "Mend what makes the release fail.",
		})
	}
	if rolled := j.round.RolledBack; rolled != nil {
		j.cite(EvidenceOf("rollback", *rolled))
		j.note("The rollback ran (%v).", rolled)
	}
}

func (j *judgement) defect(d check.Defect) {
	claim := Claim{Severity: High, Scope: InScope, File: string(d.File), Issue: d.Issue, Trigger: "Run the brief's checks.", SuggestedFix: d.Remedy}
	if d.Evidence == nil {
		j.find(claim, d.Rule)
		return
	}
	claim.Trigger = fmt.Sprintf("`%s`, on %s", d.Evidence.Command, d.Evidence.Tree.Describe())
	j.find(claim, d.Rule, EvidenceOf(string(d.Check), *d.Evidence))
}

func (j *judgement) questions() {
	for _, q := range j.round.Matrix.Questions {
		switch ruling := j.round.Opinion.ruling(q.Subject); {
		case ruling.Justified:
			j.note("%s The reviewer ruled that justified: %s", q.Issue, ruling.Reason)
		case ruling.Reason != "":
			q.Issue += " The reviewer ruled against that: " + ruling.Reason
			fallthrough
		default:
			j.defect(q.Defect)
		}
	}
}

func (j *judgement) find(c Claim, rule check.Rule, evidence ...Exhibit) {
	j.found++
	f := Finding{
		ID: FindingID(fmt.Sprintf("R%d-%d", j.Cycle, j.found)), Severity: c.Severity, Scope: c.Scope, File: nullable(c.File),
		Issue: c.Issue, Trigger: c.Trigger, Evidence: j.cite(evidence...), SuggestedFix: c.SuggestedFix, Rule: rule,
	}
	if j.Findings = append(j.Findings, f); !f.Blocks() {
		j.note("%s (%s, %s): %s", f.ID, f.Severity, f.Scope, f.Issue)
	}
}

func (j *judgement) verify(c brief.Check) {
	result := j.round.Matrix.Result(c.ID)
	v := Verification{
		ID: c.ID, Criteria: c.Criteria, Required: c.Required, Phase: c.Phase, ExecutedBy: "pawl", Kind: c.Kind, Target: j.Source.String(),
		Command: c.Procedure(), Expected: cmp.Or(c.Expect, "exit 0"), Actual: result.Actual, Status: result.Status,
		Evidence: []string{}, Blocker: nullable(result.Blocker), Red: result.Red,
	}
	for _, receipt := range result.Receipts {
		v.Evidence = append(v.Evidence, j.cite(EvidenceOf(string(c.ID), receipt))...)
		for _, shot := range receipt.Screenshots {
			name := fmt.Sprintf("evidence/%s-%s-%s-%s", c.ID, receipt.Tree, shot.Hash.Short(), shot.Name)
			v.Evidence = append(v.Evidence, j.cite(Exhibit{name, shot.Hash})...)
		}
	}
	switch {
	case c.Phase != j.Phase:
		v.Status, v.ExecutedBy, v.Actual = check.NotApplicable, "nobody", fmt.Sprintf("It belongs to the %s phase.", c.Phase)
	case c.Needs != "":
		j.human(c, &v)
	default:
		j.receipted(c, result, &v)
	}
	if j.Verification = append(j.Verification, v); v.Required && v.Status == check.Blocked {
		j.block("%s is blocked. %s", v.ID, *v.Blocker)
	}
}

// receipted takes no status on trust: a pass needs a receipt for this source, and
// a failure a finding.
func (j *judgement) receipted(c brief.Check, result check.Result, v *Verification) {
	switch {
	case result.Status == check.Pass && len(result.Receipts) > 0 && result.Receipts[0].Source == j.round.Matrix.Source:
	case result.Status == check.Fail:
		if c.Required && len(j.Blocking()) == 0 {
			j.defect(check.Defect{Rule: check.Failed, Issue: fmt.Sprintf("%s failed (%s).", c.ID, result.Actual), Remedy: "Find out why, and mend that."})
		}
	default:
		v.Status, v.Blocker = check.Blocked, new(cmp.Or(result.Blocker, "It has no receipt for this source: resume to run it again."))
	}
}

// human settles a check that only a person can run. A failure that they saw on
// this source stands until a reviewer accepts a later pass; no waiver hides it.
func (j *judgement) human(c brief.Check, v *Verification) {
	v.Status, v.ExecutedBy, v.Expected = check.Blocked, "nobody", cmp.Or(c.Expect, "as the steps say")
	v.Blocker = cmp.Or(v.Blocker, new("Nobody has attested it."))
	attested := slices.DeleteFunc(slices.Clone(j.round.Attestations), func(a Attestation) bool { return a.Check != c.ID })
	if len(attested) > 0 {
		v.Blocker = new("Its attestation is of another source state: run it again, and attest that.")
	}
	if attested = slices.DeleteFunc(attested, func(a Attestation) bool { return a.Source != j.round.Matrix.Source }); len(attested) > 0 {
		a, ruling := attested[len(attested)-1], j.round.Opinion.ruling(string(c.ID))
		accepted := ruling.Justified && !j.round.unread
		if i := slices.IndexFunc(attested, func(a Attestation) bool { return a.Failed }); i >= 0 && !accepted && !a.Failed {
			a = attested[i]
		}
		v.ExecutedBy, v.Target, v.Actual, v.Evidence = a.By, cmp.Or(a.Build, v.Target), a.Observed, j.cite(a.Files...)
		switch {
		case a.Failed:
			v.Status, v.Blocker = check.Fail, nil
			issue := fmt.Sprintf("%s failed when %s ran it: %s", c.ID, a.By, a.Observed)
			j.find(Claim{Severity: severityOf(c), Scope: InScope, Issue: issue, Trigger: c.Steps, SuggestedFix: "Mend what they saw."}, check.Failed, a.Files...)
			return
		case accepted:
			v.Status, v.Blocker = check.Pass, nil
			return
		}
		v.Blocker = new("No reviewer has accepted its attestation. " + ruling.Reason)
	}
	if i := slices.IndexFunc(j.round.Waivers, func(w Waiver) bool { return w.Check == c.ID }); i >= 0 {
		waiver := j.round.Waivers[i]
		v.Status, v.Blocker, v.Actual = check.Waived, nil, "waived: "+waiver.Reason
		j.note("%s was waived by %s for want of a %s (%q). Unverified, of %v: %s", c.ID, waiver.By, c.Needs, waiver.Reason, c.Criteria, c.Steps)
	}
}

func severityOf(c brief.Check) Severity {
	if c.Required {
		return High
	}
	return Low
}

// worse orders the statuses of a criterion.
var worse = []check.Status{check.Pass, check.Waived, check.Blocked, check.Fail}

func worst(a, b check.Status) check.Status {
	return worse[max(slices.Index(worse, a), slices.Index(worse, b))]
}

func (j *judgement) criterion(c brief.Criterion) {
	appraisal := j.round.Opinion.appraisal(c.ID)
	result := Criterion{ID: c.ID, Text: c.Text, Phase: j.Phase, Status: check.Pass, Checks: []brief.CheckID{}, Note: appraisal.Note}
	for _, v := range j.Verification {
		if v.Phase == j.Phase && slices.Contains(v.Criteria, c.ID) {
			if result.Checks = append(result.Checks, v.ID); v.Required {
				result.Status = worst(result.Status, v.Status)
			}
		}
	}
	if len(result.Checks) == 0 {
		result.Status = check.Blocked
	}
	if slices.ContainsFunc(j.round.Matrix.Questions, func(q check.Question) bool {
		return slices.Contains(result.Checks, q.Check) && !j.round.Opinion.ruling(q.Subject).Justified
	}) {
		result.Status = check.Fail
	}
	switch {
	case appraisal.Status == check.Fail:
		if result.Status = check.Fail; len(j.Blocking()) == 0 {
			issue := fmt.Sprintf("The reviewer holds that %s is not met: %s", c.ID, cmp.Or(appraisal.Note, j.Summary))
			j.find(Claim{Severity: High, Scope: InScope, Issue: issue, Trigger: c.Text, SuggestedFix: "Meet the criterion."}, "")
		}
	case appraisal.Status == check.Blocked && len(result.Checks) > 0 && !j.round.wasBlocked(j.brief, c.ID):
		result.Status = worst(result.Status, check.Blocked)
		j.block("The reviewer could not judge %s: %s", c.ID, cmp.Or(appraisal.Note, j.Summary))
	}
	j.Criteria = append(j.Criteria, result)
}

func (j *judgement) cite(exhibits ...Exhibit) []string {
	paths := []string{}
	for _, e := range exhibits {
		if paths = append(paths, e.Path); !slices.Contains(j.Exhibits, e) {
			j.Exhibits = append(j.Exhibits, e)
		}
	}
	return paths
}

func (j *judgement) note(format string, args ...any) {
	j.Notes = append(j.Notes, fmt.Sprintf(format, args...))
}

func (j *judgement) block(format string, args ...any) {
	j.blockers = append(j.blockers, fmt.Sprintf(format, args...))
}
