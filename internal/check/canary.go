package check

import (
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"pawl/internal/runner"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// mustBeAbleToFail plants a test that must fail among the real ones. If that
// goes unnoticed now and not on the baseline, the change has disarmed the
// assertions or forged the report.
func (ce *checkExam) mustBeAbleToFail(ctx context.Context) error {
	unproven := slices.ContainsFunc(ce.final.report.Tests, func(t runner.Test) bool { return !ce.proven[t.ID] })
	if !unproven || !ce.changesCode() {
		return nil
	}
	now, outcome, err := ce.plant(ctx, Canary, nil, ce.final)
	if err != nil || ce.noteIfCaught(outcome) {
		return err
	}
	baseline, err := ce.baseline(ctx)
	if err != nil {
		return err
	}
	_, before, err := ce.plant(ctx, BaselineCanary, revert(ce.changes, everything), baseline)
	if err == nil && outcome == runner.Unseen && before == runner.Caught {
		// The first place may have been a new file that takes no canary.
		now, outcome, err = ce.plant(ctx, Canary, nil, baseline)
	}
	switch {
	case err != nil || ce.noteIfCaught(outcome):
	case outcome == runner.Disarmed && before == runner.Disarmed:
		ce.note("%s does not fail when a test that must fail is planted, on the baseline either.", ce.ID)
	case outcome == runner.Disarmed, before == runner.Caught && now != nil:
		ce.fail(Defect{
			Rule: Disarmed, Evidence: &now.Receipt,
			Issue:  fmt.Sprintf("%s no longer reports a test that must fail: the change disarms the assertions or the runner.", ce.ID),
			Remedy: "Remove whatever alters how tests assert, run or report.",
		})
	default:
		ce.remark("No failing test could be planted in %s, so it was not shown that its runner can still fail.", ce.ID)
	}
	return err
}

// noteIfCaught reports whether the canary failed as it should. If so, the check's
// tests need no other canary.
func (ce *checkExam) noteIfCaught(outcome runner.Outcome) bool {
	if outcome == runner.Caught {
		for _, t := range ce.final.report.Tests {
			ce.proven[t.ID] = true
		}
	}
	return outcome == runner.Caught
}

// plant runs the check with canaries, which are tests that must fail, beside tests
// that passed in guide. The trial is nil if none could be planted.
func (ce *checkExam) plant(ctx context.Context, name Tree, patch workspace.Patch, guide *trial) (*trial, runner.Outcome, error) {
	if !runner.Plantable(guide.Runners) {
		return nil, runner.Unseen, nil
	}
	r := ce.receipt(name, ce.Run, patch)
	r.Key = tree.Sum(fmt.Append(nil, r.Key, guide.Key))
	t := ce.trials[r.Key]
	if t == nil {
		var err error
		t, err = ce.run(ctx, r, patch, func(view fs.FS) (runner.Canary, bool) {
			return runner.Plant(guide.report, view, ce.matrix.Changed, strings.ToLower(rand.Text()[:8]), ce.mended...)
		})
		if t == nil || err != nil {
			return nil, runner.Unseen, err
		}
		if err := ce.record(t); err != nil {
			return nil, runner.Unseen, err
		}
	}
	ce.cite(t)
	return t, t.canary.Judge(t.report, t.Code), nil
}

// changesCode reports whether a test runner could load any of the changed files.
func (x *exam) changesCode() bool {
	return slices.ContainsFunc(x.changes, func(c tree.Change) bool { return !isInert(c.Path) })
}

// isInert reports whether no test runner would load the file.
func isInert(p tree.Path) bool {
	housekeeping := slices.Contains([]string{"LICENSE", "LICENSE.txt", "AUTHORS", ".gitignore", ".editorconfig"}, p.Base())
	return isProse(p) || housekeeping || p.Within(".github") && slices.Contains([]string{".yml", ".yaml"}, path.Ext(string(p)))
}

func isProse(p tree.Path) bool {
	return slices.Contains([]string{".md", ".rst", ".adoc"}, path.Ext(string(p))) && !isTest(p)
}
