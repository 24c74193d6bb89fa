package runner_test

import (
	"slices"
	"strings"
	"testing"

	"pawl/internal/runner"
)

func TestIs(t *testing.T) {
	for id, names := range map[string]struct{ yes, no string }{
		"test_a.Calc.test_add":               {"test_add,Calc.test_add", "add,test_ad,"},
		"tests/test_a.py::Calc::test_b[1.5]": {"test_b,Calc::test_b,test_b[1.5],test_a.py::Calc::test_b", "tests,test_b[1,5]"},
		"a.py::test_b[args…-sha1]":           {"test_b[args31-sha1],test_b[args…-sha1]", "test_b[args31-sha256]"},
		"a/b::TestTable/one":                 {"TestTable,TestTable/one,b::TestTable", "a,a/b,TestTab"},
		"a.js::group > adds up #2":           {"adds up,group,group > adds up", "up,adds"},
	} {
		for want, list := range map[bool]string{true: names.yes, false: names.no} {
			for name := range strings.SplitSeq(list, ",") {
				if got := (runner.Test{ID: id}).Is(name); got != want {
					t.Errorf("%q is %q: got %t", id, name, got)
				}
			}
		}
	}
}

func TestFamily(t *testing.T) {
	for want, test := range map[string]runner.Test{
		"a/b::TestTable":  {ID: "a/b::TestTable/one/two", File: "a/b", Runner: "go"},
		"a/b":             {ID: "a/b", File: "a/b", Runner: "go"},
		"[x].py::test_a":  {ID: "[x].py::test_a[1]", File: "[x].py", Runner: "pytest"},
		"a.js::group":     {ID: "a.js::group > inner > adds", File: "a.js", Runner: "jest"},
		"a.Calc.test_add": {ID: "a.Calc.test_add", File: "a.py", Runner: "unittest"},
	} {
		if got := test.Family(); got != want {
			t.Errorf("%s: got %s, want %s", test.ID, got, want)
		}
	}
}

func TestUnexcused(t *testing.T) {
	report := runner.Report{Tests: []runner.Test{
		{ID: "TestOnlyParent", Status: runner.Failed},
		{ID: "TestOnlyParent/known", Status: runner.Failed, Message: "wrong"},
		{ID: "TestPasses", Status: runner.Passed},
		{ID: "TestSilent", Status: runner.Failed},
		{ID: "TestToo", Status: runner.Failed, Message: "wrong"},
		{ID: "TestToo/known", Status: runner.Failed, Message: "wrong"},
	}}
	var got []string
	for _, test := range report.Unexcused([]string{"known"}) {
		got = append(got, test.ID)
	}
	if want := []string{"TestSilent", "TestToo"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEnvKeepsWhatTheUserSet(t *testing.T) {
	bin := t.TempDir()
	write(t, bin, []runner.File{{Path: "node", Executable: true}})
	before := map[string]string{"PATH": bin, "PYTHONPATH": "src", "RUSTDOC": "mine"}
	env := runner.Env("/kit", "/reports", func(name string) string { return before[name] })
	for _, want := range []string{"PATH=/kit/bin/node/shim:" + bin, "PYTHONPATH=/kit/python:src", "PAWL_REPORTS=/reports"} {
		if !slices.Contains(env, want) {
			t.Errorf("%s is not in %q", want, env)
		}
	}
	if slices.ContainsFunc(env, func(entry string) bool { return strings.Contains(entry, "RUSTDOC") }) {
		t.Errorf("RUSTDOC was replaced in %q", env)
	}
}
