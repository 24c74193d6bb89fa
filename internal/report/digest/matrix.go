package digest

import (
	"cmp"
	"slices"
	"strings"

	"pawl/internal/brief"
	"pawl/internal/check"
	"pawl/internal/delivery"
)

// A Criterion is one of the brief's, with the checks that stand for it.
type Criterion struct {
	brief.Criterion
	Status Point
	Checks []Check
}

// A Check is one of the brief's, without the change and with it.
type Check struct {
	brief.Check
	Command string // or a person's steps
	// Before and Now are a word each, and Was and Is say more.
	Before, Now Point
	Was, Is     string
	Receipts    []check.Receipt
	// Waivable means that only a person can run it, and that the run waits for that.
	Waivable bool
}

var pending = Point{Neutral, "pending"}

func standingOf(status check.Status) Point {
	switch status {
	case check.Pass:
		return Point{Good, "pass"}
	case check.Fail:
		return Point{Bad, "fail"}
	default:
		return Point{Wary, string(status)}
	}
}

func (r *Run) matrix() {
	if r.Frozen == nil {
		return
	}
	for _, c := range r.Frozen.Checks {
		r.Checks = append(r.Checks, r.check(c))
	}
	for _, c := range r.Frozen.Criteria {
		criterion := Criterion{Criterion: c, Status: pending}
		for _, review := range r.standing {
			if i := slices.IndexFunc(review.Criteria, func(j delivery.Criterion) bool { return j.ID == c.ID }); i >= 0 {
				criterion.Status = standingOf(review.Criteria[i].Status)
			}
		}
		for _, each := range r.Checks {
			if slices.Contains(each.Criteria, c.ID) {
				criterion.Checks = append(criterion.Checks, each)
			}
		}
		r.Criteria = append(r.Criteria, criterion)
	}
}

func (r *Run) check(of brief.Check) Check {
	c := Check{Check: of, Command: cmp.Or(of.Run, of.Steps), Before: Point{Neutral, "not run"}, Now: pending}
	var red *check.Red
	for _, review := range r.standing {
		i := slices.IndexFunc(review.Verification, func(v delivery.Verification) bool { return v.ID == c.ID })
		if i < 0 || review.Phase != c.Phase {
			continue
		}
		v, matrix := review.Verification[i], r.matrixOf(review)
		c.Now, c.Is, red, c.Receipts = standingOf(v.Status), strings.TrimPrefix(v.Actual, string(check.Waived)+": "), v.Red, matrix.Result(c.ID).Receipts
		c.Waivable = c.Needs != "" && v.Status == check.Blocked
		if v.Blocker != nil {
			c.Is = *v.Blocker
		}
		// A check can fail though it exits 0, and then its tally alone would mislead.
		if i := slices.IndexFunc(matrix.Defects, func(d check.Defect) bool { return d.Check == c.ID && d.Rule != check.Failed }); i >= 0 {
			c.Is += ", but: " + matrix.Defects[i].Issue
		}
	}
	if r.Survey != nil && !slices.ContainsFunc(c.Receipts, onBaseline) {
		if i := slices.IndexFunc(*r.Survey, func(o check.Observation) bool { return o.Command == c.Run }); i >= 0 {
			c.Receipts = append(slices.Clip(c.Receipts), (*r.Survey)[i].Receipt)
		}
	}
	switch i := slices.IndexFunc(c.Receipts, onBaseline); {
	case red != nil:
		c.Before, c.Was = Point{Bad, "fail"}, red.String()
	case i < 0:
	case c.Receipts[i].Missing != "":
		c.Before, c.Was = Point{Wary, "blocked"}, c.Receipts[i].Missing+" is missing"
	default:
		c.Before, c.Was = Outcome(c.Receipts[i]), c.Receipts[i].String()
	}
	return c
}

func onBaseline(r check.Receipt) bool { return r.Tree == check.Baseline }

// Outcome says whether one run of a command passed.
func Outcome(r check.Receipt) Point {
	if r.Failed() || r.Setup != "" || r.Tally.Failed > 0 {
		return standingOf(check.Fail)
	}
	return standingOf(check.Pass)
}

func (r *Run) matrixOf(review delivery.Review) *check.Matrix {
	for _, round := range slices.Backward(r.Rounds) {
		if round.Matrix != nil && round.Cycle == review.Cycle && round.Attempt == review.Attempt {
			return round.Matrix
		}
	}
	return &check.Matrix{}
}

// Failing returns all that fails now: checks, findings that no check accounts
// for, and a submit that has just been sent back.
func (r *Run) Failing() (failing []string) {
	for _, c := range r.Checks {
		if c.Now.Tone == Bad {
			failing = append(failing, string(c.ID)+" fails: "+c.Is)
		}
	}
	for _, f := range r.Findings {
		if f.Blocks() && (f.Rule == "" || len(failing) == 0) {
			failing = append(failing, string(f.ID)+" "+f.Issue)
		}
	}
	if n := len(r.Ledger); r.Ended == nil && n > 0 && r.Ledger[n-1].Stage == "submit" {
		failing = slices.Insert(failing, 0, "The last submit was "+r.Ledger[n-1].Result)
	}
	return failing
}

func (r *Run) checksThat(holds func(Check) bool) (ids []string) {
	for _, c := range r.Checks {
		if holds(c) {
			ids = append(ids, string(c.ID))
		}
	}
	return ids
}

// some names the first few of a list.
func some[S ~string](list []S) string {
	const most = 5
	var names []string
	for _, name := range list[:min(len(list), most)] {
		names = append(names, string(name))
	}
	if len(list) > most {
		names = append(names, "and more")
	}
	return strings.Join(names, ", ")
}
