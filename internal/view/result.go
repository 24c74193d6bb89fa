package view

import (
	"fmt"
	"strings"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// A Result is the last line of a run, for scripts.
type Result struct {
	Type string      `json:"type"`
	Run  event.RunID `json:"run"`
	Dir  string      `json:"dir"`
	delivery.Ended
	Answer string `json:"answer,omitempty"` // an exec agent's
	Commit string `json:"commit,omitempty"`
}

// ResultOf returns how a run ended. One that has not is "running" or "interrupted".
func ResultOf(r *rundir.Record) Result {
	result := Result{Type: "result", Run: r.ID, Dir: r.Dir(), Commit: r.Commit}
	if r.Mode == delivery.Exec && len(r.Handoffs) > 0 {
		result.Answer = r.Handoffs[0].Summary
	}
	if r.Ended != nil {
		result.Ended = *r.Ended
		return result
	}
	result.Ended = r.Ending(delivery.Blocked, "The run has not ended.")
	result.Status, result.Changed = delivery.Status(r.Condition()), []tree.Path{}
	return result
}

// Result writes how a run ended, and on what evidence.
func (s Screen) Result(r *rundir.Record) {
	result := ResultOf(r)
	for _, review := range r.Standing() {
		s.review(review)
	}
	for _, note := range result.Notes {
		s.Linef("note: %s", text.Line(note, 600))
	}
	headline := strings.ReplaceAll(string(result.Status), "_", " ")
	t := toneOf(result.Status)
	if result.Verdict == delivery.Fail {
		if t = bad; result.Status == delivery.DoneWithNotes {
			headline = "failed"
		}
	}
	fmt.Fprintf(s, "%s: %s\n", s.paint(t, s.paint(bold, strings.ToUpper(headline[:1])+headline[1:])), text.Line(result.Reason, 1200))
	facts := []string{text.Count(len(result.Changed), "file") + " changed"}
	if r.Mode == delivery.Deliver {
		facts = append(facts, text.Count(result.Fixes, "fix"))
	}
	if result.Steps > 0 {
		facts = append(facts, text.Count(result.Steps, "step"), fmt.Sprint("cost ", result.Cost))
	}
	fmt.Fprintln(s, s.paint(faint, strings.Join(facts, ", ")+"; records in "+text.Visible(result.Dir)))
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
