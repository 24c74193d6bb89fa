package check

import (
	"context"
	"slices"

	"pawl/internal/brief"
	"pawl/internal/runner"
)

// demandChange requires that there is a change, and for a fix or a feature that
// some required check fails without it.
func (x *exam) demandChange(ctx context.Context, checks []*checkExam) error {
	if len(x.changes) == 0 {
		if x.Promised {
			x.matrix.Defects = append(x.matrix.Defects, Defect{
				Rule: NoChange, Issue: "No source file has changed.", Remedy: "Make the change, or say why it cannot be made.",
			})
		} else if x.Compared {
			x.note("Nothing differs from the base, so only the checks themselves were judged.")
		}
		return nil
	}
	checks = slices.DeleteFunc(slices.Clone(checks), func(ce *checkExam) bool { return !ce.Required })
	unsettled := slices.ContainsFunc(checks, func(ce *checkExam) bool { return ce.Needs == "" && ce.result.Status != Pass })
	if !x.Promised || unsettled || x.Brief.Change != brief.Fix && x.Brief.Change != brief.Feature {
		return nil
	}
	var weak *checkExam
	for _, ce := range checks {
		if ce.Needs != "" {
			continue
		}
		red, err := ce.red(ctx)
		ce.result.Red = red
		if err != nil || red != nil && red.By == ByAssertion {
			return err
		}
		if red != nil && weak == nil {
			weak = ce
		}
	}
	switch {
	case weak != nil:
		x.remark("%s is red by %s: weaker than a failed assertion, though usual for something new.", weak.ID, weak.result.Red.By.describe())
	case slices.ContainsFunc(checks, func(ce *checkExam) bool { return ce.Needs != "" }):
		x.note("No automated check fails without the change: only a person's check can show it.")
	case slices.ContainsFunc(checks, (*checkExam).addsInlineTests):
		x.note("New tests inside source files pass, but were not shown to fail without the change.")
	default:
		x.matrix.Defects = append(x.matrix.Defects, Defect{
			Rule: NeverRed, Issue: "Every required check also passes without the change, so none of them tests it.",
			Remedy: "Add a test, run by one of the checks, that fails on the old source and passes on the new.",
		})
	}
	return nil
}

// red returns how the check fails on the old source with the final tests, or nil.
func (ce *checkExam) red(ctx context.Context) (*Red, error) {
	ce.use = useOf(ce.Brief, ce.Check)
	patch, err := ce.newTests(ce.final)
	if err != nil {
		return nil, err
	}
	t, err := ce.runOn(ctx, NewTests, patch)
	ce.withoutChange = t
	if err != nil || t.passes(ce.KnownFailures) {
		return nil, err
	}
	failing, ranFinally := t.report.Unexcused(ce.KnownFailures), ranIn(ce.final.report)
	if len(failing) > 0 {
		// Red counts only where green follows. An entry that is gone stood for a whole file, or was named by chance.
		failing = slices.DeleteFunc(failing, func(red runner.Test) bool {
			now, exists := ce.final.tests[red.ID]
			return exists && now.Status != runner.Passed || !exists && !red.Broken && red.ID != string(red.File) && !ranFinally.families[red.Family()]
		})
		if len(failing) == 0 {
			return nil, nil
		}
	}
	if ce.URL != "" && len(t.Screenshots) > 0 { // The page was there, and a step did not hold.
		return &Red{By: ByAssertion, Tests: []string{"the browser"}}, nil
	}
	red := &Red{By: ByExitStatus}
	if sound := slices.DeleteFunc(slices.Clone(failing), func(t runner.Test) bool { return t.Broken }); len(sound) > 0 {
		red.By, failing = ByAssertion, sound
	} else if len(failing) > 0 {
		red.By = ByError
	}
	red.Tests, red.More = ids(failing[:min(len(failing), maxNamed)]), max(len(failing)-maxNamed, 0)
	return red, nil
}

// addsInlineTests reports whether the final source has a passing test, in a file
// that could not be parted, which the old source lacks.
func (ce *checkExam) addsInlineTests() bool {
	if ce.withoutChange == nil {
		return false
	}
	for _, c := range ce.inline {
		for _, t := range ce.final.report.Tests {
			if _, existed := ce.withoutChange.tests[t.ID]; !existed && t.Status == runner.Passed && (t.File == c.Path || t.File == "") {
				return true
			}
		}
	}
	return false
}
