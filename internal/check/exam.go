package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"pawl/internal/brief"
	"pawl/internal/runner"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// A Plan says what a matrix must show.
type Plan struct {
	Brief brief.Brief
	Phase brief.Phase
	// Promised means that the brief describes a change that someone set out to
	// make. Then there must be one, and a fix or a feature must have been red.
	Promised bool
	// Compared means that the user asked how the source differs from a base.
	Compared bool
}

// An exam is the making of one matrix.
type exam struct {
	*bench
	Plan
	matrix  Matrix
	changes []tree.Change
	inline  []tree.Change
	proven  map[string]bool // tests of a command whose canary was caught
	// rewritten holds the files in which a test that stays with the source was
	// edited, and whether the file's other tests could be parted from it.
	rewritten map[tree.Path]bool
	asked     map[string]bool // the subjects of questions
}

// A subject is one check under examination.
type subject struct {
	brief.Check
	*exam
	result *Result
	final  *trial
	// mended are the tests that failed on the baseline and pass now.
	mended []runner.Test
	// without is the run of the final tests on the old source, if there was one.
	without *trial
}

// Examine runs the plan's checks afresh on the source as it is, and applies
// every rule. No role may be at work in the workspace.
func (c *Checker) Examine(ctx context.Context, plan Plan) (_ Matrix, err error) {
	x := &exam{
		bench: c.bench(plan.Brief.Setup), Plan: plan, changes: c.workspace.Changes(),
		proven: map[string]bool{}, rewritten: map[tree.Path]bool{}, asked: map[string]bool{},
	}
	defer func() { err = errors.Join(err, x.close()) }()
	x.inline = withInlineTests(c.workspace, x.changes)
	x.matrix = Matrix{Source: c.workspace.Fingerprint(nil), Changed: workspace.Paths(x.changes)}

	var subjects []*subject
	for _, check := range plan.Brief.Checks {
		if check.Phase == plan.Phase {
			s := &subject{Check: check, exam: x, result: &Result{Check: check.ID}}
			if err := s.examine(ctx); err != nil {
				return Matrix{}, err
			}
			subjects = append(subjects, s)
		}
	}
	x.matrix.Tests = slices.DeleteFunc(slices.Clone(x.matrix.Changed), func(p tree.Path) bool {
		return !isTest(p) && !slices.ContainsFunc(subjects, func(s *subject) bool { return s.final != nil && slices.Contains(s.final.Scripts, p) })
	})
	if plan.Phase == brief.PreRelease {
		if err := x.demandChange(ctx, subjects); err != nil {
			return Matrix{}, err
		}
		x.hintAtSpecialCases(subjects)
	}
	for _, s := range subjects {
		x.matrix.Results = append(x.matrix.Results, *s.result)
	}
	return x.matrix, nil
}

func (s *subject) examine(ctx context.Context) (err error) {
	if s.Needs != "" {
		s.block("It needs a person with a %s: attest it, or waive it.", s.Needs)
		s.result.Actual = "not run"
		return nil
	}
	s.use = useOf(s.Brief, s.Check)
	r := s.receipt(Final, s.Procedure(), nil)
	remembered := s.recall(r.Key)
	s.meanwhile = func() {
		s.muster(ctx, s.Check)
		s.prepare(ctx)
	}
	s.final, err = s.afresh(ctx, r, nil)
	if s.meanwhile = nil; err != nil {
		return err
	}
	if remembered != nil && remembered.Tally.Failed > s.final.Tally.Failed && s.final.passes(s.KnownFailures) && !s.flaky(r.Key) {
		s.note("%s may be flaky: an earlier run of pawl saw %s fail on this very source.", s.ID, some(ids(remembered.report.Unexcused(nil))))
	}
	s.result.Status, s.result.Actual, s.result.Receipts = Pass, s.final.String(), []Receipt{s.final.Receipt}
	rules := []func(context.Context) error{s.mustPass}
	if s.guarded() {
		rules = append(rules, s.mustKeepTests, s.mustBeAbleToFail)
	}
	for _, rule := range rules {
		if err := rule(ctx); err != nil || s.result.Status != Pass {
			return err
		}
	}
	return nil
}

// guarded reports whether the rules against tampering bind the check. The steps
// of a visual one are in the brief, where no author can reach them.
func (s *subject) guarded() bool { return s.Phase == brief.PreRelease && s.Required && s.URL == "" }

// on returns the check's result on a tree, and adds its receipt to the evidence.
func (s *subject) on(ctx context.Context, name Tree, patch workspace.Patch) (*trial, error) {
	t, err := s.try(ctx, name, s.Procedure(), patch)
	if err == nil {
		s.cite(t)
	}
	return t, err
}

func (s *subject) cite(t *trial) {
	if !slices.ContainsFunc(s.result.Receipts, func(r Receipt) bool { return r.Key == t.Key }) {
		s.result.Receipts = append(s.result.Receipts, t.Receipt)
	}
}

func (s *subject) baseline(ctx context.Context) (*trial, error) {
	return s.on(ctx, Baseline, revert(s.changes, everything))
}

// fail records a defect. That of an optional check is only a note.
func (s *subject) fail(d Defect) {
	d.Check, s.result.Status = s.ID, Fail
	if s.Required {
		s.matrix.Defects = append(s.matrix.Defects, d)
	} else {
		s.note("Optional check: %s", d.Issue)
	}
}

func (s *subject) block(format string, args ...any) {
	s.result.Status, s.result.Blocker = Blocked, fmt.Sprintf(format, args...)
	if !s.Required {
		s.note("Optional check %s did not run. %s", s.ID, s.result.Blocker)
	}
}

func (x *exam) note(format string, args ...any) { add(&x.matrix.Notes, format, args) }

func (x *exam) remark(format string, args ...any) { add(&x.matrix.Remarks, format, args) }

func (x *exam) hint(format string, args ...any) { add(&x.matrix.Hints, format, args) }

func add(list *[]string, format string, args []any) {
	if line := fmt.Sprintf(format, args...); !slices.Contains(*list, line) {
		*list = append(*list, line)
	}
}
