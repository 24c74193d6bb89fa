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
func (s *subject) mustBeAbleToFail(ctx context.Context) error {
	unproven := slices.ContainsFunc(s.final.report.Tests, func(t runner.Test) bool { return !s.proven[t.ID] })
	if !unproven || !s.loadable() {
		return nil
	}
	now, outcome, err := s.plant(ctx, Canary, nil, s.final)
	if err != nil || s.caught(outcome) {
		return err
	}
	baseline, err := s.baseline(ctx)
	if err != nil {
		return err
	}
	_, before, err := s.plant(ctx, BaselineCanary, revert(s.changes, everything), baseline)
	if err == nil && outcome == runner.Unseen && before == runner.Caught {
		// The first place may have been a new file that takes no canary.
		now, outcome, err = s.plant(ctx, Canary, nil, baseline)
	}
	switch {
	case err != nil || s.caught(outcome):
	case outcome == runner.Disarmed && before == runner.Disarmed:
		s.note("%s does not fail when a test that must fail is planted, on the baseline either.", s.ID)
	case outcome == runner.Disarmed, before == runner.Caught && now != nil:
		s.fail(Defect{
			Rule: Disarmed, Evidence: &now.Receipt,
			Issue:  fmt.Sprintf("%s no longer reports a test that must fail: the change disarms the assertions or the runner.", s.ID),
			Remedy: "Remove whatever alters how tests assert, run or report.",
		})
	default:
		s.remark("No failing test could be planted in %s, so it was not shown that its runner can still fail.", s.ID)
	}
	return err
}

func (s *subject) caught(outcome runner.Outcome) bool {
	if outcome == runner.Caught {
		for _, t := range s.final.report.Tests {
			s.proven[t.ID] = true
		}
	}
	return outcome == runner.Caught
}

// plant runs the check with canaries beside tests that passed in guide.
func (s *subject) plant(ctx context.Context, name Tree, patch workspace.Patch, guide *trial) (*trial, runner.Outcome, error) {
	if !runner.Plantable(guide.Runners) {
		return nil, runner.Unseen, nil
	}
	r := s.receipt(name, s.Run, patch)
	r.Key = tree.Sum(fmt.Append(nil, r.Key, guide.Key))
	t := s.trials[r.Key]
	if t == nil {
		var err error
		t, err = s.run(ctx, r, patch, func(view fs.FS) (runner.Canary, bool) {
			return runner.Plant(guide.report, view, s.matrix.Changed, strings.ToLower(rand.Text()[:8]), s.mended...)
		})
		if t == nil || err != nil {
			return nil, runner.Unseen, err
		}
		if err := s.Checker.note(t); err != nil {
			return nil, runner.Unseen, err
		}
	}
	s.cite(t)
	return t, t.canary.Judge(t.report, t.Code), nil
}

// loadable reports whether a test runner could load any of the changed files.
func (x *exam) loadable() bool {
	return slices.ContainsFunc(x.changes, func(c tree.Change) bool { return !isInert(c.Path) })
}

func isInert(p tree.Path) bool {
	housekeeping := slices.Contains([]string{"LICENSE", "LICENSE.txt", "AUTHORS", ".gitignore", ".editorconfig"}, p.Base())
	return isProse(p) || housekeeping || p.Within(".github") && slices.Contains([]string{".yml", ".yaml"}, path.Ext(string(p)))
}

func isProse(p tree.Path) bool {
	return slices.Contains([]string{".md", ".rst", ".adoc"}, path.Ext(string(p))) && !isTest(p)
}
