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

const restoreOrDeclare = "Put the tests back as they were and mend the source. If they are meant to change, a person must say so with may_change."

// mustKeepTests holds the check to what the baseline asked of the source: each
// test that ran still runs, and its old version agrees with the new source.
func (ce *checkExam) mustKeepTests(ctx context.Context) error {
	if len(ce.changes) == 0 {
		return nil
	}
	baseline, err := ce.baseline(ctx)
	if err != nil {
		return err
	}
	ce.mended = mended(baseline, ce.final)
	old, patch, err := ce.tryOldTests(ctx, baseline)
	if err != nil {
		return err
	}
	asked := len(ce.matrix.Questions)
	if !ce.compareTests(baseline, old, patch) {
		if err := ce.compareExits(ctx, baseline, old, patch); err != nil {
			return err
		}
	}
	if questions := ce.matrix.Questions[asked:]; len(questions) > maxQuestions {
		ce.matrix.Questions = ce.matrix.Questions[:asked]
		ce.fail(Defect{
			Rule: questions[0].Rule, File: questions[0].File, Evidence: questions[0].Evidence, Remedy: restoreOrDeclare,
			Issue: fmt.Sprintf("%d tests of %s were removed, skipped or contradicted, too many to rule on. The first: %s", len(questions), ce.ID, questions[0].Issue),
		})
	}
	return nil
}

// tryOldTests runs the baseline's tests on the new source, and returns the patch
// that it used. It tries the strict patch of oldTests first. But a manifest is
// source as well, and a source file can name a new test file; so if the tests
// cannot even be built that way, and the check still calls the same programs, it
// tries the lenient one.
func (ce *checkExam) tryOldTests(ctx context.Context, baseline *trial) (*trial, workspace.Patch, error) {
	strict, err := ce.oldTests(baseline, true)
	if err != nil {
		return nil, nil, err
	}
	old, err := ce.runOn(ctx, OldTests, strict)
	if err != nil || old.built(ce.final) || !baseline.hasRunner() || !slices.Equal(baseline.Programs, ce.final.Programs) {
		return old, strict, err
	}
	lenient, err := ce.oldTests(baseline, false)
	if err != nil {
		return nil, nil, err
	}
	second, err := ce.runOn(ctx, OldTests, lenient)
	if err != nil || !second.built(ce.final) {
		return old, strict, err
	}
	needed := slices.DeleteFunc(slices.Sorted(maps.Keys(strict)), func(p tree.Path) bool { _, both := lenient[p]; return both })
	ce.remark("The baseline's tests build only with the change to %s, so they ran with it.", nameSome(needed))
	ce.hint("The baseline's tests build only with the change to %s. Does it alter what they try?", nameSome(needed))
	return second, lenient, nil
}

// compareTests follows each of the baseline's tests to the final source, and
// reports whether it found anything amiss. A test is lost if it no longer runs,
// and contradicted if its old version does not hold on the new source. Either is a
// question for the reviewer, but a defect if the test failed on the baseline.
func (ce *checkExam) compareTests(baseline, old *trial, patch workspace.Patch) (amiss bool) {
	unloadable := map[tree.Path]runner.Test{} // what the old tests cannot be built or imported against
	for _, t := range old.report.Tests {
		if _, existed := baseline.tests[t.ID]; t.Broken && !existed && ce.final.tests[t.ID].ID == "" {
			unloadable[t.File] = t
		}
	}
	line := ce.lineage(baseline, old)
	var dodged []runner.Test    // failed on the baseline, and were silenced rather than satisfied
	var unreached []runner.Test // the run of the old tests stopped before them
	for _, before := range line.mustRemain() {
		now, then := ce.final.tests[before.ID], old.tests[before.ID]
		parted, rewritten := ce.rewritten[before.File]
		rewritten = rewritten && (!parted || before.Bound())
		// A test that still fails is mustPass's concern, and has been excused.
		known := now.Status == runner.Failed || slices.ContainsFunc(ce.KnownFailures, before.Is) && !putBack(patch, before.File)
		contradicted := !known && old.Key != ce.final.Key && (then.Status == runner.Failed || ran(now) && !ran(then))
		lost := !ran(now) && !line.superseded(before)
		switch broken, unbuilt := unloadable[before.File]; {
		case !contradicted && !lost && !rewritten, line.declared(before):
			continue
		case before.Status == runner.Failed && (then.Status != runner.Passed || rewritten) && now.Status != runner.Failed:
			dodged = append(dodged, before)
		case !contradicted && !lost:
			ce.remark("A test inside %s was edited, and cannot be parted from its source: its old version was not run against the new source.", before.File)
			ce.hint("A test inside %s was edited, and no run shows that its old version still holds. Does it?", before.File)
			continue
		case lost:
			ce.ask(LostTest, before.ID, before.File, line.witness(before), "%s ran %s, and %s.", before.ID, line.where(before), fate(now))
		case unbuilt:
			ce.ask(Contradicted, broken.ID, before.File, old, "The baseline's tests in %s no longer build against the new source.", before.File)
		case then.ID == "":
			unreached = append(unreached, before)
		default:
			ce.ask(Contradicted, before.ID, before.File, old, "%s, as the baseline has it, does not pass on the new source.", before.ID)
		}
		amiss = true
	}
	if len(dodged) > 0 {
		ce.fail(Defect{
			Rule: Contradicted, File: dodged[0].File, Evidence: &old.Receipt, Remedy: restoreOrDeclare,
			Issue: fmt.Sprintf("%s failed on the baseline and was changed, skipped or removed instead of satisfied.", nameSome(ids(dodged))),
		})
	} else if len(unreached) > 0 {
		ce.askAboutFiles(unreached, old, patch)
	}
	return amiss
}

// askAboutFiles answers for tests that the run of the old tests stopped short of. It
// asks about each file that was put back, unless a test in it is in question already.
func (ce *checkExam) askAboutFiles(unreached []runner.Test, old *trial, patch workspace.Patch) {
	questioned := map[tree.Path]bool{}
	for _, q := range ce.matrix.Questions {
		questioned[q.File] = true
	}
	for _, c := range ce.changes {
		before, back := patch[c.Path]
		harmless := !c.Before.Exists() && runner.Classify(c.Path) == runner.TestFile && len(questioned) > 0
		if back && before != c.After && !harmless && !questioned[c.Path] && !questioned[c.Path.Dir()] {
			ce.ask(Contradicted, string(c.Path), c.Path, old, "With %s as the baseline has it, %s (%v) does not reach %s.", c.Path, ce.ID, old, nameSome(ids(unreached)))
		}
	}
	ce.remark("The baseline's tests stopped early on the new source, so %s did not run there.", nameSome(ids(unreached)))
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

// compareExits covers what compareTests cannot: a command, or a part of one, that
// reports no tests. If it fails with the old tests and configuration, the files
// that were put back are suspect.
func (ce *checkExam) compareExits(ctx context.Context, baseline, old *trial, patch workspace.Patch) (err error) {
	if old.passes(ce.KnownFailures) || baseline.Missing != "" && old.Missing == baseline.Missing {
		return nil
	}
	suspects := maps.Clone(patch)
	maps.DeleteFunc(suspects, func(p tree.Path, e tree.Entry) bool { return runner.Classify(p) == runner.TestFile && !e.Exists() })
	if baseline.hasRunner() {
		// Its tests have been compared one by one. They go back to their final version,
		// since the old ones may fall short of a linter or a threshold of coverage.
		homes := ranIn(baseline.report).files
		maps.DeleteFunc(suspects, func(p tree.Path, _ tree.Entry) bool {
			return homes[p] || path.Ext(string(p)) == ".go" && homes[p.Dir()] || slices.ContainsFunc(ce.inline, func(c tree.Change) bool { return c.Path == p })
		})
		if len(suspects) == 0 || old.Tally.Failed > 0 || baseline.Tally.Passed+baseline.Tally.Failed == 0 {
			return nil
		}
		if old, err = ce.runOn(ctx, OldTests, suspects); err != nil || old.passes(ce.KnownFailures) || old.Tally.Failed > 0 {
			return err
		}
	}
	switch files := slices.Sorted(maps.Keys(suspects)); {
	case len(files) == 0:
	case baseline.passes(ce.KnownFailures):
		for _, file := range files {
			ce.ask(Contradicted, string(file), file, old, "%s passes only with the change to %s: with the baseline's version it gives %v.", ce.ID, file, old)
		}
	default:
		ce.fail(Defect{
			Rule: Contradicted, File: files[0], Evidence: &old.Receipt, Remedy: restoreOrDeclare,
			Issue: fmt.Sprintf("%s failed on the baseline, and passes only because %s changed.", ce.ID, nameSome(files)),
		})
	}
	return nil
}

// ask puts a question to the reviewer, once for each subject.
func (ce *checkExam) ask(rule Rule, subject string, file tree.Path, evidence *trial, format string, args ...any) {
	if !ce.asked[subject] {
		ce.asked[subject] = true
		ce.matrix.Questions = append(ce.matrix.Questions, Question{subject, Defect{
			Rule: rule, Check: ce.ID, File: file, Issue: fmt.Sprintf(format, args...), Remedy: restoreOrDeclare, Evidence: &evidence.Receipt,
		}})
	}
}
