package check

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	patch, err := s.oldTests(baseline)
	if err != nil {
		return err
	}
	old, err := s.on(ctx, OldTests, patch)
	if err != nil {
		return err
	}
	asked := len(s.matrix.Questions)
	s.compareTests(baseline, old)
	if s.result.Status == Pass && len(s.matrix.Questions) == asked {
		s.compareExits(baseline, old, patch)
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

func (s *subject) compareTests(baseline, old *trial) {
	unloadable := map[tree.Path]runner.Test{} // what the old tests cannot be built or imported against
	for _, t := range old.report.Tests {
		if _, existed := baseline.tests[t.ID]; t.Broken && !existed {
			unloadable[t.File] = t
		}
	}
	heirs := heirsIn(s.final.report)
	var dodged []runner.Test
	for _, before := range baseline.report.Tests {
		if !ran(before) {
			continue
		}
		now, then := s.final.tests[before.ID], old.tests[before.ID]
		known := slices.ContainsFunc(s.KnownFailures, before.Is) || now.Status == runner.Failed
		contradicted := !known && old.Key != s.final.Key && (then.Status == runner.Failed || ran(now) && !ran(then) && old.whole())
		lost := !ran(now) && (now.ID != "" || !heirs.supersede(before, then))
		switch broken, unbuilt := unloadable[before.File]; {
		case !contradicted && !lost, s.declared(before):
		case before.Status == runner.Failed && then.Status != runner.Passed:
			dodged = append(dodged, before)
		case unbuilt && !lost:
			s.ask(Contradicted, broken.ID, before.File, old, "The baseline's tests in %s no longer build against the new source.", before.File)
		case lost:
			s.ask(LostTest, before.ID, before.File, baseline, "%s ran on the baseline, and %s.", before.ID, fate(now))
		default:
			s.ask(Contradicted, before.ID, before.File, old, "%s, as the baseline has it, does not pass on the new source.", before.ID)
		}
	}
	if len(dodged) > 0 {
		s.fail(Defect{
			Rule: Contradicted, File: dodged[0].File, Evidence: &old.Receipt, Remedy: declare,
			Issue: fmt.Sprintf("%s failed on the baseline and was changed, skipped or removed instead of satisfied.", some(ids(dodged))),
		})
	}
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

// heirs are the files and the families in which some test passes.
type heirs struct {
	files    map[tree.Path]bool
	families map[string]bool
}

func heirsIn(report runner.Report) heirs {
	h := heirs{map[tree.Path]bool{}, map[string]bool{}}
	for _, t := range report.Tests {
		if t.Status == runner.Passed {
			h.files[t.File], h.files[""], h.families[t.Family()] = true, true, true
		}
	}
	return h
}

// supersede reports whether an entry that is gone was no test that could stay:
// the error of a file that now loads, or a passing case whose name the source or
// chance gives, so that the old tests do not make it either.
func (h heirs) supersede(before, then runner.Test) bool {
	if before.Broken {
		return then.Status != runner.Failed && h.files[before.File]
	}
	return before.Status == runner.Passed && then.ID == "" && before.Family() != before.ID && h.families[before.Family()]
}

// declared reports whether a change that the brief allows could be the test's.
func (s *subject) declared(t runner.Test) bool {
	return slices.ContainsFunc(s.changes, func(c tree.Change) bool {
		switch {
		case !s.Brief.MayChangePath(c.Path):
			return false
		case c.Path == t.File, t.File == "", runner.Classify(c.Path) == runner.Config:
			return true
		case c.Path.Dir() != t.File:
			return false
		}
		// The runner names only the test's folder.
		content, _ := s.workspace.Content(c.Path, c.Before) // Without a snapshot, nothing is declared.
		return bytes.Contains(content, []byte(strings.TrimPrefix(t.Family(), string(t.File)+"::")+"("))
	})
}

// compareExits covers what no inventory does: a command, or a part of one, that
// reports no tests.
func (s *subject) compareExits(baseline, old *trial, patch workspace.Patch) {
	if old.passes(s.KnownFailures) || old.Key == baseline.Key && baseline.Missing != "" {
		return
	}
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(patch)), func(p tree.Path) bool {
		if baseline.read() { // Its tests have been compared one by one.
			return runner.Classify(p) != runner.Config && !slices.Contains(baseline.Scripts, p) || old.Tally.Failed > 0
		}
		return runner.Classify(p) == runner.TestFile && !patch[p].Exists()
	})
	switch {
	case len(files) == 0, baseline.read() && baseline.Tally.Passed+baseline.Tally.Failed == 0:
	case baseline.passes(s.KnownFailures):
		for _, file := range files {
			s.ask(Contradicted, string(file), file, old, "%s passes only with the change to %s: with the baseline's version it gives %v.", s.ID, file, old)
		}
	case baseline.Missing == "":
		s.fail(Defect{
			Rule: Contradicted, File: files[0], Evidence: &old.Receipt, Remedy: declare,
			Issue: fmt.Sprintf("%s failed on the baseline, and passes only because %s changed.", s.ID, some(files)),
		})
	}
}

func (s *subject) ask(rule Rule, subject string, file tree.Path, evidence *trial, format string, args ...any) {
	if !s.asked[subject] {
		s.asked[subject] = true
		s.matrix.Questions = append(s.matrix.Questions, Question{subject, Defect{
			Rule: rule, Check: s.ID, File: file, Issue: fmt.Sprintf(format, args...), Remedy: declare, Evidence: &evidence.Receipt,
		}})
	}
}
