package rundir

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/tree"
)

func (r *Record) ledgerPage() []byte {
	var p page
	p.heading(1, "Ledger of "+string(r.ID))
	var rows [][]string
	for _, e := range r.Ledger {
		source := ""
		if e.Source != (tree.Hash{}) {
			source = e.Source.Short()
		}
		rows = append(rows, []string{e.At.UTC().Format(time.RFC3339), e.Stage, source, e.Result, e.Artifact})
	}
	p.table([]string{"Time", "Stage", "Source", "Result", "Artifact"}, rows)
	return p.Bytes()[:p.Len()-1] // The next row goes where the blank line would.
}

func (r *Record) briefPage() []byte {
	var p page
	b := r.Frozen
	p.heading(1, "Brief")
	p.block(r.Task)
	p.linef("Change: %s. Baseline: %s; source %v.", b.Change, describeBaseline(*r.Baseline), r.Baseline.Source)
	p.heading(2, "Criteria")
	var rows [][]string
	for _, c := range b.Criteria {
		rows = append(rows, []string{string(c.ID), c.Text})
	}
	p.table([]string{"ID", "Must be true"}, rows)
	for _, c := range b.Checks {
		p.heading(2, "Check "+string(c.ID))
		p.table([]string{"Criteria", "Kind", "Phase", "Required", "Expects", "Known failures"}, [][]string{{
			join(c.Criteria), string(c.Kind), string(c.Phase), strconv.FormatBool(c.Required), cmp.Or(c.Expect, string(c.Needs), "exit 0"), join(c.KnownFailures),
		}})
		p.block(c.Procedure())
	}
	list(&p, "Setup", b.Setup)
	list(&p, "Tests and configuration that may change", b.MayChange)
	list(&p, "Uncommitted files that may go", b.MayRemove)
	if r.Survey != nil {
		p.heading(2, "On the baseline")
		rows = nil
		for i, o := range *r.Survey {
			rows = append(rows, []string{o.Command, o.String(), join(o.Failing), surveyEvidence(i, o).Path})
		}
		p.table([]string{"Command", "Result", "Failing", "Evidence"}, rows)
	}
	list(&p, "Staged by the user", r.Baseline.Staged.First)
	list(&p, "Changed by the user", r.Baseline.Unstaged.First)
	list(&p, "Untracked", r.Baseline.Untracked.First)
	list(&p, "Read-only, because too large for a snapshot", r.Baseline.Sealed)
	list(&p, "Masked", r.Baseline.Masked)
	r.authority(&p)
	return p.Bytes()
}

func (r *Record) authority(p *page) {
	p.heading(2, "Authority")
	p.linef("Nothing is committed, pushed or deployed unless that very action is allowed. Allowed: %v.", r.Grants)
	if release := r.Frozen.Release; release != nil {
		access, _ := release.Access() // The brief has been validated.
		p.linef("The release runs this, with %v:", access)
		p.block(release.Run)
		if release.Rollback != "" {
			p.linef("If it fails, the rollback runs this:")
			p.block(release.Rollback)
		}
	}
}

func surveyEvidence(i int, o check.Observation) delivery.Exhibit {
	return delivery.EvidenceOf(fmt.Sprint("survey", i+1), o.Receipt)
}

func handoffName(fix int) string {
	if fix == 0 {
		return "handoff-1.md"
	}
	return fmt.Sprintf("handoff-fix-%d.md", fix)
}

func handoffPage(h delivery.HandedOff) []byte {
	var p page
	p.heading(1, "Handoff")
	p.linef("The author's claims, on source %v:", h.Source)
	p.block(h.Summary)
	if h.Cannot != "" {
		p.heading(2, "Why it cannot be done")
		p.block(h.Cannot)
	}
	var rows [][]string
	for _, response := range h.Responses {
		rows = append(rows, []string{string(response.Finding), strconv.FormatBool(response.Resolved), response.Note})
	}
	p.table([]string{"Finding", "Resolved", "Note"}, rows)
	var changes []string
	for _, c := range h.Changes {
		changes = append(changes, c.Verb()+" "+string(c.Path))
	}
	list(&p, "Changed so far, as the camera saw it", changes)
	return p.Bytes()
}

func reviewPage(review delivery.Review) []byte {
	var p page
	p.heading(1, fmt.Sprintf("%s: %s", review.Name(), review.Verdict))
	p.linef("%s", review.Reason())
	p.linef("Source: %v", review.Source)
	evidence(&p, review)
	if review.Summary != "" {
		p.heading(2, "The reviewer's summary")
		p.block(review.Summary)
	}
	list(&p, "Notes", review.Notes)
	return p.Bytes()
}

// evidence writes what a review rests on.
func evidence(p *page, review delivery.Review) {
	var rows [][]string
	for _, c := range review.Criteria {
		rows = append(rows, []string{string(c.ID), c.Text, string(c.Status), join(c.Checks)})
	}
	p.table([]string{"Criterion", "Must be true", "Status", "Checks"}, rows)
	rows = nil
	for _, v := range review.Verification {
		actual := v.Actual
		if v.Blocker != nil {
			actual = *v.Blocker
		}
		if v.Red != nil {
			actual += fmt.Sprintf("; without the change, red by %v", v.Red)
		}
		rows = append(rows, []string{string(v.ID), v.Command, string(v.Status), actual, join(v.Evidence)})
	}
	p.table([]string{"Check", "Command or steps", "Status", "Result", "Evidence"}, rows)
	for _, f := range review.Findings {
		p.heading(2, fmt.Sprintf("%s (%s, %s)", f.ID, f.Severity, f.Scope))
		p.linef("%s", f.Issue)
		if f.File != nil {
			p.linef("In: %s", *f.File)
		}
		p.linef("Trigger: %s", f.Trigger)
		p.linef("Suggested fix: %s", f.SuggestedFix)
	}
	list(p, "Changed tests and check configuration", review.Tests)
	list(p, "About the evidence", review.Remarks)
}

func (r *Record) summaryPage() []byte {
	var p page
	e := r.Ended
	p.heading(1, fmt.Sprintf("%s, with verdict %s", e.Status, e.Verdict))
	p.linef("%s", e.Reason)
	p.block(r.Task)
	p.linef("Source %v. Fixes: %d of %d. Model steps: %d, costing %v.", e.Source, e.Fixes, delivery.MaxFixes, e.Steps, e.Cost)
	if r.Commit != "" {
		p.linef("Committed as %s.", r.Commit)
	}
	list(&p, "Notes", e.Notes)
	list(&p, "Changed", e.Changed)
	for _, review := range r.Standing() {
		p.heading(2, fmt.Sprintf("%s: %s", review.Name(), review.Verdict))
		evidence(&p, review)
	}
	return p.Bytes()
}
