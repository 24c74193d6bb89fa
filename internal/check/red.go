package check

import (
	"context"
	"slices"

	"pawl/internal/brief"
	"pawl/internal/runner"
)

// demandChange requires that there is a change, and for a fix or a feature that
// some required check fails without it.
func (x *exam) demandChange(ctx context.Context, subjects []*subject) error {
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
	subjects = slices.DeleteFunc(slices.Clone(subjects), func(s *subject) bool { return !s.Required })
	unsettled := slices.ContainsFunc(subjects, func(s *subject) bool { return s.Needs == "" && s.result.Status != Pass })
	if !x.Promised || unsettled || x.Brief.Change != brief.Fix && x.Brief.Change != brief.Feature {
		return nil
	}
	var weak *subject
	for _, s := range subjects {
		if s.Needs != "" {
			continue
		}
		red, err := s.red(ctx)
		if s.result.Red = red; err != nil || red != nil && red.By == ByAssertion {
			return err
		}
		if red != nil && weak == nil {
			weak = s
		}
	}
	switch {
	case weak != nil:
		x.remark("%s is red by %s: weaker than a failed assertion, though usual for something new.", weak.ID, weak.result.Red.By.describe())
	case slices.ContainsFunc(subjects, func(s *subject) bool { return s.Needs != "" }):
		x.note("No automated check fails without the change: only a person's check can show it.")
	case slices.ContainsFunc(subjects, (*subject).addsInlineTests):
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
func (s *subject) red(ctx context.Context) (*Red, error) {
	s.use = useOf(s.Brief, s.Check)
	patch, err := s.newTests(s.final)
	if err != nil {
		return nil, err
	}
	t, err := s.on(ctx, NewTests, patch)
	if s.without = t; err != nil || t.passes(s.KnownFailures) {
		return nil, err
	}
	failing, heirs := t.report.Unexcused(s.KnownFailures), heirsIn(s.final.report)
	if len(failing) > 0 {
		// Red counts only where green follows. An entry that is gone stood for a whole file, or was named by chance.
		failing = slices.DeleteFunc(failing, func(red runner.Test) bool {
			now, exists := s.final.tests[red.ID]
			return exists && now.Status != runner.Passed || !exists && !red.Broken && red.ID != string(red.File) && !heirs.families[red.Family()]
		})
		if len(failing) == 0 {
			return nil, nil
		}
	}
	if s.URL != "" && len(t.Screenshots) > 0 { // The page was there, and a step did not hold.
		return &Red{By: ByAssertion, Tests: []string{"the browser"}}, nil
	}
	red := &Red{By: ByExitStatus}
	if sound := slices.DeleteFunc(slices.Clone(failing), func(t runner.Test) bool { return t.Broken }); len(sound) > 0 {
		red.By, failing = ByAssertion, sound
	} else if len(failing) > 0 {
		red.By = ByError
	}
	red.Tests, red.More = ids(failing[:min(len(failing), named)]), max(len(failing)-named, 0)
	return red, nil
}

// addsInlineTests reports whether the final source has a passing test, in a file
// that could not be parted, which the old source lacks.
func (s *subject) addsInlineTests() bool {
	if s.without == nil {
		return false
	}
	for _, c := range s.inline {
		for _, t := range s.final.report.Tests {
			if _, existed := s.without.tests[t.ID]; !existed && t.Status == runner.Passed && (t.File == c.Path || t.File == "") {
				return true
			}
		}
	}
	return false
}
