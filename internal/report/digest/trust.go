package digest

import (
	"slices"

	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/policy"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// grounds says what the verdict rests on. Each point is a fact of the runtime's.
func (r *Run) grounds() (points []Point) {
	if len(r.standing) == 0 {
		return nil
	}
	review := r.standing[0]
	ran := r.checksThat(func(c Check) bool { return c.Needs == "" && (c.Now.Tone == Good || c.Now.Tone == Bad) })
	if failed := r.checksThat(func(c Check) bool { return c.Now.Tone == Bad }); len(failed) > 0 {
		points = append(points, pointf(Bad, "%s failed on source %s.", some(failed), review.Source.Short()))
	} else if len(ran) > 0 {
		points = append(points, pointf(Good, "pawl ran %s itself, and none failed.", text.Count(len(ran), "check")))
	}
	if turned := r.checksThat(func(c Check) bool { return c.Before.Tone == Bad && c.Now.Tone == Good }); len(turned) > 0 {
		points = append(points, pointf(Good, "%s failed without the change, and passed with it.", some(turned)))
	}
	if armed := r.checksThat(caughtCanary); len(armed) > 0 {
		points = append(points, pointf(Good, "%s caught a failing test that pawl had planted.", some(armed)))
	}
	if tests := r.Tests(); len(tests) > 0 {
		points = append(points, pointf(Wary, "Tests or check configuration changed: %s.", some(tests)))
	} else if len(r.matrixOf(review).Changed) > 0 {
		points = append(points, Point{Good, "No test and no check configuration changed."})
	}
	objections := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Rule != "" || !f.Blocks() })
	switch model := r.Models[policy.Reviewer]; {
	case len(objections) > 0:
		points = append(points, pointf(Bad, "An independent reviewer (%s) found %s.", model, text.Count(len(objections), "defect")))
	case review.Summary != "" && review.Verdict == delivery.Pass:
		points = append(points, pointf(Good, "An independent reviewer (%s) found no blocking defect.", model))
	}
	return points
}

func caughtCanary(c Check) bool {
	return c.Now.Tone == Good && slices.ContainsFunc(c.Receipts, func(r check.Receipt) bool { return r.Tree == check.Canary && r.Code != 0 && r.Tally.Failed > 0 })
}

// gaps says what was waived, left unverified or only noted.
func (r *Run) gaps() (points []Point) {
	if r.Stale {
		points = append(points, Point{Wary, "This evidence is of an earlier source: the work has moved on since."})
	}
	for _, c := range r.Checks {
		if c.Now.Words == string(check.Blocked) {
			points = append(points, pointf(Wary, "%s is blocked. %s", c.ID, c.Is))
		} else if c.Now == pending && r.Ended != nil {
			points = append(points, pointf(Wary, "%s was never run on the change.", c.ID))
		}
	}
	if r.Ended != nil && !slices.ContainsFunc(r.standing, func(review delivery.Review) bool { return review.Summary != "" }) {
		points = append(points, Point{Wary, "No reviewer has read this work."})
	}
	for _, review := range r.standing {
		for _, note := range review.Notes {
			points = append(points, Point{Wary, note})
		}
		for _, remark := range review.Remarks {
			points = append(points, Point{Neutral, remark})
		}
	}
	return points
}

// Tests returns the changed files that are tests, or configure or drive checks,
// as far as the checks have seen them.
func (r *Run) Tests() []tree.Path {
	if len(r.standing) == 0 {
		return nil
	}
	matrix := r.matrixOf(r.standing[0])
	tests := slices.Clone(matrix.Tests)
	for _, result := range matrix.Results {
		for _, receipt := range result.Receipts {
			for _, script := range receipt.Scripts {
				if slices.Contains(matrix.Changed, script) && !slices.Contains(tests, script) {
					tests = append(tests, script)
				}
			}
		}
	}
	return tests
}
