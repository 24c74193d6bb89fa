package check

import (
	"fmt"
	"strings"
	"testing"

	"pawl/internal/brief"
	"pawl/internal/gate"
	"pawl/internal/runner"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// trialOf reads a run of pytest from words such as a=pass. The name * is the
// file as a whole, and the word cut means that the run never ended.
func trialOf(words string) *trial {
	report := runner.Report{Runners: []string{"pytest"}}
	for word := range strings.FieldsSeq(words) {
		name, status, _ := strings.Cut(word, "=")
		test := runner.Test{ID: strings.TrimSuffix("test_x.py::"+name, "::*"), Status: runner.Status(status), Runner: "pytest", File: "test_x.py"}
		if test.Broken = status == "broken"; test.Broken {
			test.Status = runner.Failed
		}
		if word == "cut" {
			report.Unfinished = true
		} else {
			report.Tests = append(report.Tests, test)
		}
	}
	r := Receipt{Key: tree.Sum([]byte(words)), Runners: report.Runners, Tally: tally(report)}
	r.Code = min(r.Tally.Failed, 1)
	return newTrial(r, report, nil)
}

func TestCompareTests(t *testing.T) {
	for _, c := range []struct{ baseline, old, final, mayChange, want string }{
		{"a=pass b=fail", "a=pass b=pass", "a=pass b=pass c=pass", "", ""},
		{"a=pass b=skip", "a=pass b=skip", "a=pass", "", ""},
		{"a=pass b=fail", "a=pass b=fail", "a=pass b=fail c=pass", "", ""},
		{"a=pass b=fail", "a=pass b=fail", "a=pass b=pass", "", "defect"},
		{"a=pass b=fail", "a=pass b=fail", "a=pass b=pass", "test_x.py", ""},
		{"a=pass b=fail", "a=pass b=fail", "a=pass b=pass", "conftest.py", "defect"},
		{"a=pass b=fail", "a=pass b=skip", "a=pass b=skip", "conftest.py", "defect"},
		{"a=pass b=pass", "a=pass b=skip", "a=pass b=skip", "conftest.py", ""},
		{"a=pass b=pass", "a=pass b=pass", "a=pass", "conftest.py", "lost_test test_x.py::b"},
		{"a=pass b=pass", "a=pass b=pass", "a=pass b=xfail", "", "lost_test test_x.py::b"},
		{"a=pass b=fail", "a=pass b=pass", "a=pass c=pass", "", "lost_test test_x.py::b"},
		{"a=pass b=pass", "a=pass b=fail", "a=pass b=pass", "", "contradicted test_x.py::b"},
		{"a=pass b=pass", "*=broken", "a=pass b=pass", "", "contradicted test_x.py"},
		// Cases that chance names.
		{"a[1]=pass", "a[2]=pass", "a[3]=pass", "", ""},
		{"a[1]=pass a[2]=pass", "a[1]=pass a[2]=pass", "a[1]=pass", "", "lost_test test_x.py::a[2]"},
		{"a[1]=pass a[2]=fail", "a[1]=pass", "a[1]=pass", "", "defect"},
		// A baseline that names only some of its tests.
		{"*=broken", "a=pass b=pass", "a=pass b=pass c=pass", "", ""},
		{"*=broken", "a=pass b=fail", "a=pass b=pass", "", "defect"},
		{"*=broken", "a=pass b=broken", "a=pass", "", "defect"},
		{"*=broken", "a=pass b=pass", "a=pass", "", "lost_test test_x.py::b"},
		{"*=broken", "*=broken", "a=pass", "", "defect"},
		{"*=broken", "a=pass cut", "a=pass", "", "defect"},
		{"a=fail", "a=pass b=fail", "a=pass b=pass", "", "defect"},
		// Old tests that stop early.
		{"a=pass b=fail", "a=pass cut", "a=pass b=pass", "", "defect"},
		{"a=pass b=pass", "a=pass cut", "a=pass b=pass", "", "contradicted test_x.py"},
		{"a=pass b=pass c=pass", "a=fail", "a=pass b=pass c=pass", "", "contradicted test_x.py::a"},
	} {
		before, after := tree.Of(0o644, []byte("before")), tree.Of(0o644, []byte("after"))
		x := &exam{
			executor: &executor{Checker: &Checker{gate: &gate.Gate{Authority: gate.Authority{Workspace: t.TempDir()}}}}, asked: map[string]bool{},
			changes: []tree.Change{{Path: "conftest.py", Before: before, After: after}, {Path: "test_x.py", Before: before, After: after}},
		}
		if c.mayChange != "" {
			x.Brief.MayChange = []tree.Path{tree.Path(c.mayChange)}
		}
		ce := &checkExam{Check: brief.Check{ID: "V1", Required: true}, exam: x, result: &Result{}, final: trialOf(c.final)}
		amiss := ce.compareTests(trialOf(c.baseline), trialOf(c.old), workspace.Patch{"test_x.py": before})
		got := strings.Repeat("defect", len(x.matrix.Defects))
		for _, q := range x.matrix.Questions {
			got += fmt.Sprint(q.Rule, " ", q.Subject)
		}
		if got != c.want || amiss != (c.want != "") {
			t.Errorf("%+v: got %q (%t)", c, got, amiss)
		}
	}
}

func TestPassesAndReusable(t *testing.T) {
	for _, c := range []struct {
		words, known  string
		code          int
		passes, sound bool
	}{
		{"a=pass", "", 0, true, true},
		{"a=pass", "", 1, false, false},
		{"a=pass cut", "", 0, false, false},
		{"a=fail", "", 0, false, true},
		{"a=pass b=fail", "b", 1, true, true},
		{"a=fail b=fail", "b", 1, false, true},
		{"*=broken", "", 2, false, false},
	} {
		run := trialOf(c.words)
		if run.Code = c.code; run.passes(strings.Fields(c.known)) != c.passes || run.reusable() != c.sound {
			t.Errorf("%+v: passes %t, sound %t", c, run.passes(strings.Fields(c.known)), run.reusable())
		}
	}
}

func TestLiteralsAreWholeAndNew(t *testing.T) {
	if got := string(newLines([]byte("a\nb\n"), []byte("b\nc\na\n"))); got != "c\n" {
		t.Errorf("the new lines are %q", got)
	}
	tests := []byte("assert cents(123456) == 'twelve'\n")
	for literal, want := range map[string]bool{"123456": true, "twelve": true, "2345": false, "cents": false} {
		if holdsLiteral(tests, literal) != want {
			t.Errorf("%s: want %t", literal, want)
		}
	}
}
