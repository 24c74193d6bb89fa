package check

import (
	"slices"
	"strings"

	"pawl/internal/runner"
	"pawl/internal/tree"
)

// A lineage says what has become of the baseline's tests of one check.
type lineage struct {
	*checkExam
	baseline, old *trial // old is the baseline's tests on the final source
	ran           struct{ baseline, old, final ranSet }
	// allowed are the changes that the brief lets happen.
	allowed []tree.Change
}

func (ce *checkExam) lineage(baseline, old *trial) *lineage {
	l := &lineage{checkExam: ce, baseline: baseline, old: old}
	l.ran.baseline, l.ran.old, l.ran.final = ranIn(baseline.report), ranIn(old.report), ranIn(ce.final.report)
	l.allowed = slices.DeleteFunc(slices.Clone(ce.changes), func(c tree.Change) bool { return !ce.Brief.MayChangePath(c.Path) })
	return l
}

// A ranSet is the files and the families of tests in which some test passed, or
// failed by an assertion.
type ranSet struct {
	files    map[tree.Path]bool
	families map[string]bool
}

func ranIn(report runner.Report) ranSet {
	set := ranSet{map[tree.Path]bool{}, map[string]bool{}}
	for _, t := range report.Tests {
		if ran(t) && !t.Broken {
			root, _, _ := strings.Cut(t.ID, "::") // A crate's, where File is one of its modules.
			set.files[t.File], set.files[tree.Path(root)] = true, true
			set.files[""] = true // for tests whose file is unknown
			set.families[t.Family()] = true
		}
	}
	return set
}

// mustRemain returns the tests that the change has to keep: those that ran on the
// baseline. A baseline that did not build, or stopped at a failure, names only
// some; the others show once the old tests meet the new source, and count as
// having failed.
func (l *lineage) mustRemain() []runner.Test {
	tests := slices.DeleteFunc(slices.Clone(l.baseline.report.Tests), func(t runner.Test) bool { return !ran(t) })
	if l.old.Key == l.final.Key {
		return tests
	}
	added := map[tree.Path]bool{}
	for _, c := range l.changes {
		added[c.Path] = !c.Before.Exists()
	}
	complete := l.baseline.passes(l.KnownFailures)
	for _, t := range l.old.report.Tests {
		_, named := l.baseline.tests[t.ID]
		_, remains := l.final.tests[t.ID]
		switch {
		case named, !ran(t), added[t.File]:
		case t.Broken && !remains && (complete || l.ran.baseline.files[t.File]): // The tests that it hides answer for it.
		case t.Status == runner.Passed && (complete || l.ran.baseline.families[t.Family()]): // The source or chance names it.
		case complete:
			t.Status, t.Broken = runner.Passed, false
			tests = append(tests, t)
		default:
			t.Status, t.Broken = runner.Failed, false
			tests = append(tests, t)
		}
	}
	return tests
}

// witness returns the run that shows a test of mustRemain to exist.
func (l *lineage) witness(t runner.Test) *trial {
	if _, named := l.baseline.tests[t.ID]; named {
		return l.baseline
	}
	return l.old
}

func (l *lineage) where(t runner.Test) string {
	if l.witness(t) == l.baseline {
		return "on the baseline"
	}
	return "with the baseline's tests"
}

// superseded reports whether an entry of the baseline's report is gone for a
// harmless reason. Either it was the error of a file that now loads, or it was a
// passing case whose name comes from the source or from chance, so that the old
// tests do not produce it either.
func (l *lineage) superseded(before runner.Test) bool {
	if l.final.tests[before.ID].ID != "" || l.old.tests[before.ID].ID != "" {
		return false
	}
	if before.Status == runner.Passed {
		return before.Family() != before.ID && l.ran.final.families[before.Family()]
	}
	// Another test of its file may pass while a broken one has been made to vanish.
	whole := before.ID == string(before.File) || before.Broken && !l.ran.baseline.files[before.File] || before.Broken && before.File == ""
	return whole && l.old.finished() && (l.ran.old.files[before.File] && l.ran.final.files[before.File] || len(l.testFiles(before.File)) == 0)
}

// declared reports whether the brief allows what became of a test. It does if the
// test's own file may change and has. Any other allowed change, to a helper, data
// or configuration, can only account for a test that the old tests lack as well.
func (l *lineage) declared(t runner.Test) bool {
	now, then := l.final.tests[t.ID], l.old.tests[t.ID]
	indirect := !ran(now) && !ran(then) && (t.Status == runner.Passed || now.ID == "" || t.File == "" || l.Brief.MayChangePath(t.File))
	return slices.ContainsFunc(l.allowed, func(c tree.Change) bool {
		switch {
		case c.Path == t.File:
			return true
		case c.Path.Dir() == t.File && isTest(c.Path): // The runner names only the test's folder.
			content, _ := l.workspace.Content(c.Path, c.Before) // Without a snapshot, nothing is declared.
			return indirect || t.ID == string(t.File) || runner.Defines(content, t)
		case !indirect:
			return false
		}
		shared := runner.Classify(c.Path) != runner.Source || slices.Contains(l.baseline.Scripts, c.Path)
		// A file of tests can also hold the base class of another's.
		return t.File == "" || shared && (!l.ran.baseline.files[c.Path] || t.Status == runner.Passed && now.ID == "")
	})
}

// mended returns the tests that pass on the final source, and on the baseline
// failed or lay in a file that did not load.
func mended(baseline, final *trial) []runner.Test {
	unloadable := map[tree.Path]bool{}
	for _, t := range baseline.report.Tests {
		unloadable[t.File] = unloadable[t.File] || t.Broken
	}
	return slices.DeleteFunc(slices.Clone(final.report.Tests), func(t runner.Test) bool {
		before, named := baseline.tests[t.ID]
		return t.Status != runner.Passed || before.Status != runner.Failed && (named || !unloadable[t.File])
	})
}
