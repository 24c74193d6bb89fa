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

// An exam is the making of one matrix: the state that its checks share.
type exam struct {
	*executor
	Plan
	matrix  Matrix
	changes []tree.Change
	inline  []tree.Change   // those of changes that are to source files with tests inside
	proven  map[string]bool // tests of a command whose canary was caught
	// rewritten holds the source files with an edited test that cannot be put back
	// apart from the source. The value is whether the file's other tests can.
	rewritten map[tree.Path]bool
	asked     map[string]bool // the subjects of questions
}

// A checkExam is the part of an exam that concerns one check. Its must methods are
// the rules, and each records what it finds in the matrix.
type checkExam struct {
	brief.Check
	*exam
	result *Result
	final  *trial // its run on the final source
	// mended are the tests that failed on the baseline and pass now.
	mended []runner.Test
	// withoutChange is the run of the final tests on the old source, if there was one.
	withoutChange *trial
}

// Examine runs the plan's checks afresh on the source as it is, and applies
// every rule. No role may be at work in the workspace.
func (c *Checker) Examine(ctx context.Context, plan Plan) (_ Matrix, err error) {
	x := &exam{
		executor: c.newExecutor(plan.Brief.Setup), Plan: plan, changes: c.workspace.Changes(),
		proven: map[string]bool{}, rewritten: map[tree.Path]bool{}, asked: map[string]bool{},
	}
	defer func() { err = errors.Join(err, x.close()) }()
	x.inline = withInlineTests(c.workspace, x.changes)
	x.matrix = Matrix{Source: c.workspace.Fingerprint(nil), Changed: workspace.Paths(x.changes)}

	var checks []*checkExam
	for _, check := range plan.Brief.Checks {
		if check.Phase == plan.Phase {
			ce := &checkExam{Check: check, exam: x, result: &Result{Check: check.ID}}
			if err := ce.examine(ctx); err != nil {
				return Matrix{}, err
			}
			checks = append(checks, ce)
		}
	}
	x.matrix.Tests = slices.DeleteFunc(slices.Clone(x.matrix.Changed), func(p tree.Path) bool {
		return !isTest(p) && !slices.ContainsFunc(checks, func(ce *checkExam) bool { return ce.final != nil && slices.Contains(ce.final.Scripts, p) })
	})
	if plan.Phase == brief.PreRelease {
		if err := x.demandChange(ctx, checks); err != nil {
			return Matrix{}, err
		}
		x.hintAtSpecialCases(checks)
	}
	for _, ce := range checks {
		x.matrix.Results = append(x.matrix.Results, *ce.result)
	}
	return x.matrix, nil
}

// examine runs the check on the final source, and applies the rules in turn until
// one fails or blocks it.
func (ce *checkExam) examine(ctx context.Context) (err error) {
	if ce.Needs != "" {
		ce.block("It needs a person with a %s: attest it, or waive it.", ce.Needs)
		ce.result.Actual = "not run"
		return nil
	}
	ce.use = useOf(ce.Brief, ce.Check)
	r := ce.receipt(Final, ce.Procedure(), nil)
	remembered := ce.recall(r.Key)
	ce.onStart = func() {
		ce.startLaterChecks(ctx, ce.Check)
		ce.openNextViews(ctx)
	}
	ce.final, err = ce.runAfresh(ctx, r, nil)
	ce.onStart = nil
	if err != nil {
		return err
	}
	if remembered != nil && remembered.Tally.Failed > ce.final.Tally.Failed && ce.final.passes(ce.KnownFailures) && !ce.flaky(r.Key) {
		ce.note("%s may be flaky: an earlier run of pawl saw %s fail on this very source.", ce.ID, nameSome(ids(remembered.report.Unexcused(nil))))
	}
	ce.result.Status, ce.result.Actual, ce.result.Receipts = Pass, ce.final.String(), []Receipt{ce.final.Receipt}
	rules := []func(context.Context) error{ce.mustPass}
	if ce.tamperRulesApply() {
		rules = append(rules, ce.mustKeepTests, ce.mustBeAbleToFail)
	}
	for _, rule := range rules {
		if err := rule(ctx); err != nil || ce.result.Status != Pass {
			return err
		}
	}
	return nil
}

// tamperRulesApply reports whether the rules against tampering bind the check. The steps
// of a visual one are in the brief, where no author can reach them.
func (ce *checkExam) tamperRulesApply() bool {
	return ce.Phase == brief.PreRelease && ce.Required && ce.URL == ""
}

// runOn returns the check's result on a tree, and adds its receipt to the evidence.
func (ce *checkExam) runOn(ctx context.Context, name Tree, patch workspace.Patch) (*trial, error) {
	t, err := ce.try(ctx, name, ce.Procedure(), patch)
	if err == nil {
		ce.cite(t)
	}
	return t, err
}

// cite adds a trial's receipt to the check's evidence, once.
func (ce *checkExam) cite(t *trial) {
	if !slices.ContainsFunc(ce.result.Receipts, func(r Receipt) bool { return r.Key == t.Key }) {
		ce.result.Receipts = append(ce.result.Receipts, t.Receipt)
	}
}

func (ce *checkExam) baseline(ctx context.Context) (*trial, error) {
	return ce.runOn(ctx, Baseline, revert(ce.changes, everything))
}

// fail records a defect. That of an optional check is only a note.
func (ce *checkExam) fail(d Defect) {
	d.Check, ce.result.Status = ce.ID, Fail
	if ce.Required {
		ce.matrix.Defects = append(ce.matrix.Defects, d)
	} else {
		ce.note("Optional check: %s", d.Issue)
	}
}

// block records that the check cannot be judged here, and why.
func (ce *checkExam) block(format string, args ...any) {
	ce.result.Status, ce.result.Blocker = Blocked, fmt.Sprintf(format, args...)
	if !ce.Required {
		ce.note("Optional check %s did not run. %s", ce.ID, ce.result.Blocker)
	}
}

func (x *exam) note(format string, args ...any) { addOnce(&x.matrix.Notes, format, args) }

func (x *exam) remark(format string, args ...any) { addOnce(&x.matrix.Remarks, format, args) }

func (x *exam) hint(format string, args ...any) { addOnce(&x.matrix.Hints, format, args) }

func addOnce(list *[]string, format string, args []any) {
	if line := fmt.Sprintf(format, args...); !slices.Contains(*list, line) {
		*list = append(*list, line)
	}
}
