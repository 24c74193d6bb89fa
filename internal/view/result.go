package view

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"pawl/internal/delivery"
	"pawl/internal/report"
	"pawl/internal/report/digest"
	"pawl/internal/rundir"
	"pawl/internal/text"
)

// Result writes how a run ended, and on what evidence.
func (s Screen) Result(r *rundir.Record) {
	result := r.Outcome()
	for _, review := range r.Standing() {
		s.review(review)
	}
	for _, note := range result.Notes {
		s.Linef("note: %s", text.Line(note, 600))
	}
	t := toneOf(result.Status)
	if result.Verdict == delivery.Fail {
		t = bad
	}
	fmt.Fprintf(s, "%s: %s\n", s.paint(t, s.paint(bold, digest.StatusOf(result.Ended).Words)), text.Line(result.Reason, 1200))
	facts := []string{text.Count(len(result.Changed), "file") + " changed"}
	if r.Mode == delivery.Deliver {
		facts = append(facts, text.Count(result.Fixes, "fix"))
	}
	if result.Steps > 0 {
		facts = append(facts, text.Count(result.Steps, "step"), fmt.Sprint("cost ", result.Cost))
	}
	fmt.Fprintln(s, s.paint(faint, strings.Join(facts, ", ")+"; records in "+text.Visible(result.Dir)))
	if page := filepath.Join(result.Dir, report.Name); r.Ended != nil && r.Mode != delivery.Caged {
		fmt.Fprintln(s, s.paint(faint, "Report: "+(&url.URL{Scheme: "file", Path: page}).String()))
	}
}

func (s Screen) review(review delivery.Review) {
	var rows [][]cell
	for _, c := range review.Criteria {
		rows = append(rows, []cell{{string(c.ID), bold}, {string(c.Status), toneOf(c.Status)}, {words: c.Text}})
	}
	for _, v := range review.Verification {
		if v.Phase != review.Phase {
			continue
		}
		rows = append(rows, []cell{{string(v.ID), bold}, {string(v.Status), toneOf(v.Status)}, {words: fmt.Sprintf("%s: %s", text.Line(v.Command, 50), v.Actual)}})
		if v.Red != nil {
			rows = append(rows, []cell{{}, {}, {fmt.Sprintf("red without the change, by %v", v.Red), faint}})
		}
	}
	fmt.Fprintln(s)
	s.table("  ", rows)
	fmt.Fprintln(s)
	for _, f := range review.Blocking() {
		fmt.Fprintf(s, "%s %s\n", s.paint(bad, fmt.Sprintf("%s %s:", f.ID, f.Severity)), text.Line(f.Issue+" "+f.SuggestedFix, 900))
	}
	for _, remark := range review.Remarks {
		fmt.Fprintln(s, s.paint(faint, text.Line(remark, 600)))
	}
}
