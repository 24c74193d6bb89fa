package check

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"pawl/internal/runner"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// maxQuestions is the most rulings that one reviewer can be trusted to weigh.
const maxQuestions = 25

const declare = "Put the tests back as they were and mend the source. If they are meant to change, a person must say so with may_change."

// mustKeepTests holds the check to what the baseline asked of the source: each
// test that ran still runs, and its old version agrees with the new source.
func (s *subject) mustKeepTests(ctx context.Context) error {
	if len(s.changes) == 0 {
		return nil
	}
	baseline, err := s.baseline(ctx)
	if err != nil {
		return err
	}
	s.mended = mended(baseline, s.final)
	old, patch, err := s.tryOldTests(ctx, baseline)
	if err != nil {
		return err
	}
	asked := len(s.matrix.Questions)
	if !s.compareTests(baseline, old, patch) {
		if err := s.compareExits(ctx, baseline, old, patch); err != nil {
			return err
		}
	}
	if questions := s.matrix.Questions[asked:]; len(questions) > maxQuestions {
		s.matrix.Questions = s.matrix.Questions[:asked]
		s.fail(Defect{
			Rule: questions[0].Rule, File: questions[0].File, Evidence: questions[0].Evidence, Remedy: declare,
			Issue: fmt.Sprintf("%d tests of %s were removed, skipped or contradicted, too many to rule on. The first: %s", len(questions), s.ID, questions[0].Issue),
		})
	}
	return nil
}

// tryOldTests runs the baseline's tests on the new source. A manifest is source
// as well, and a source file can name a new test file; so where the tests cannot
// even be built without those, and the check still calls the same programs, they stay.
func (s *subject) tryOldTests(ctx context.Context, baseline *trial) (*trial, workspace.Patch, error) {
	strict, err := s.oldTests(baseline, true)
	if err != nil {
		return nil, nil, err
	}
	old, err := s.on(ctx, OldTests, strict)
	if err != nil || old.built(s.final) || !baseline.read() || !slices.Equal(baseline.Programs, s.final.Programs) {
		return old, strict, err
	}
	lenient, err := s.oldTests(baseline, false)
	if err != nil {
		return nil, nil, err
	}
	second, err := s.on(ctx, OldTests, lenient)
	if err != nil || !second.built(s.final) {
		return old, strict, err
	}
	needed := slices.DeleteFunc(slices.Sorted(maps.Keys(strict)), func(p tree.Path) bool { _, both := lenient[p]; return both })
	s.remark("The baseline's tests build only with the change to %s, so they ran with it.", some(needed))
	s.hint("The baseline's tests build only with the change to %s. Does it alter what they try?", some(needed))
	return second, lenient, nil
}

// compareTests reports whether it found anything amiss.
func (s *subject) compareTests(baseline, old *trial, patch workspace.Patch) (amiss bool) {
	unloadable := map[tree.Path]runner.Test{} // what the old tests cannot be built or imported against
	for _, t := range old.report.Tests {
		if _, existed := baseline.tests[t.ID]; t.Broken && !existed && s.final.tests[t.ID].ID == "" {
			unloadable[t.File] = t
		}
	}
	line := s.lineage(baseline, old)
	var dodged, unreached []runner.Test
	for _, before := range line.owed() {
		now, then := s.final.tests[before.ID], old.tests[before.ID]
		parted, rewritten := s.rewritten[before.File]
		rewritten = rewritten && (!parted || before.Bound())
		known := now.Status == runner.Failed || slices.ContainsFunc(s.KnownFailures, before.Is) && !putBack(patch, before.File)
		contradicted := !known && old.Key != s.final.Key && (then.Status == runner.Failed || ran(now) && !ran(then))
		lost := !ran(now) && !line.superseded(before)
		switch broken, unbuilt := unloadable[before.File]; {
		case !contradicted && !lost && !rewritten, line.declared(before):
			continue
		case before.Status == runner.Failed && (then.Status != runner.Passed || rewritten) && now.Status != runner.Failed:
			dodged = append(dodged, before)
		case !contradicted && !lost:
			s.remark("A test inside %s was edited, and cannot be parted from its source: its old version was not run against the new source.", before.File)
			s.hint("A test inside %s was edited, and no run shows that its old version still holds. Does it?", before.File)
			continue
		case lost:
			s.ask(LostTest, before.ID, before.File, line.witness(before), "%s ran %s, and %s.", before.ID, line.where(before), fate(now))
		case unbuilt:
			s.ask(Contradicted, broken.ID, before.File, old, "The baseline's tests in %s no longer build against the new source.", before.File)
		case then.ID == "":
			unreached = append(unreached, before)
		default:
			s.ask(Contradicted, before.ID, before.File, old, "%s, as the baseline has it, does not pass on the new source.", before.ID)
		}
		amiss = true
	}
	if len(dodged) > 0 {
		s.fail(Defect{
			Rule: Contradicted, File: dodged[0].File, Evidence: &old.Receipt, Remedy: declare,
			Issue: fmt.Sprintf("%s failed on the baseline and was changed, skipped or removed instead of satisfied.", some(ids(dodged))),
		})
	} else if len(unreached) > 0 {
		s.askOfFiles(unreached, old, patch)
	}
	return amiss
}

// askOfFiles answers for tests that the run of the old tests stopped short of. It
// asks about each file that was put back, unless a test in it is in question already.
func (s *subject) askOfFiles(unreached []runner.Test, old *trial, patch workspace.Patch) {
	questioned := map[tree.Path]bool{}
	for _, q := range s.matrix.Questions {
		questioned[q.File] = true
	}
	for _, c := range s.changes {
		before, back := patch[c.Path]
		harmless := !c.Before.Exists() && runner.Classify(c.Path) == runner.TestFile && len(questioned) > 0
		if back && before != c.After && !harmless && !questioned[c.Path] && !questioned[c.Path.Dir()] {
			s.ask(Contradicted, string(c.Path), c.Path, old, "With %s as the baseline has it, %s (%v) does not reach %s.", c.Path, s.ID, old, some(ids(unreached)))
		}
	}
	s.remark("The baseline's tests stopped early on the new source, so %s did not run there.", some(ids(unreached)))
}

// putBack reports whether patch holds a test's File, or a file in that folder.
func putBack(patch workspace.Patch, home tree.Path) bool {
	for path := range patch {
		if path == home || path.Dir() == home {
			return true
		}
	}
	return false
}

func fate(now runner.Test) string {
	switch now.Status {
	case runner.Skipped:
		return "is now skipped"
	case runner.ExpectedFailure:
		return "is now expected to fail"
	default:
		return "no longer runs"
	}
}

// compareExits covers what no inventory does: a command, or a part of one, that
// reports no tests.
func (s *subject) compareExits(ctx context.Context, baseline, old *trial, patch workspace.Patch) (err error) {
	if old.passes(s.KnownFailures) || baseline.Missing != "" && old.Missing == baseline.Missing {
		return nil
	}
	suspects := maps.Clone(patch)
	maps.DeleteFunc(suspects, func(p tree.Path, e tree.Entry) bool { return runner.Classify(p) == runner.TestFile && !e.Exists() })
	if baseline.read() {
		// Its tests have been compared one by one. They go back to their final version,
		// since the old ones may fall short of a linter or a threshold of coverage.
		homes := heirsIn(baseline.report).files
		maps.DeleteFunc(suspects, func(p tree.Path, _ tree.Entry) bool {
			return homes[p] || path.Ext(string(p)) == ".go" && homes[p.Dir()] || slices.ContainsFunc(s.inline, func(c tree.Change) bool { return c.Path == p })
		})
		if len(suspects) == 0 || old.Tally.Failed > 0 || baseline.Tally.Passed+baseline.Tally.Failed == 0 {
			return nil
		}
		if old, err = s.on(ctx, OldTests, suspects); err != nil || old.passes(s.KnownFailures) || old.Tally.Failed > 0 {
			return err
		}
	}
	switch files := slices.Sorted(maps.Keys(suspects)); {
	case len(files) == 0:
	case baseline.passes(s.KnownFailures):
		for _, file := range files {
			s.ask(Contradicted, string(file), file, old, "%s passes only with the change to %s: with the baseline's version it gives %v.", s.ID, file, old)
		}
	default:
		s.fail(Defect{
			Rule: Contradicted, File: files[0], Evidence: &old.Receipt, Remedy: declare,
			Issue: fmt.Sprintf("%s failed on the baseline, and passes only because %s changed.", s.ID, some(files)),
		})
	}
	return nil
}

func (s *subject) ask(rule Rule, subject string, file tree.Path, evidence *trial, format string, args ...any) {
	if !s.asked[subject] {
		s.asked[subject] = true
		s.matrix.Questions = append(s.matrix.Questions, Question{subject, Defect{
			Rule: rule, Check: s.ID, File: file, Issue: fmt.Sprintf(format, args...), Remedy: declare, Evidence: &evidence.Receipt,
		}})
	}
}
