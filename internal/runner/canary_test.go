package runner_test

import (
	"fmt"
	"strings"
	"testing"

	"pawl/internal/runner"
	"pawl/internal/tree"
)

func TestPlantChoosesTheNearestFiles(t *testing.T) {
	report, ws := runner.Report{Runners: []string{"go", "pytest"}}, files()
	for name := range strings.FieldsSeq("a b c d parser") {
		file := "tests/test_" + name + ".py"
		ws[file] = files(file, "def test_it():\r\n    pass\r\n")[file]
		ws[name+"/x_test.go"] = files(file, "func TestIt(t *testing.T) {}\n")[file]
		report.Tests = append(report.Tests,
			runner.Test{ID: file + "::test_it", Status: runner.Passed, Runner: "pytest", File: tree.Path(file)},
			runner.Test{ID: name + "::TestIt", Status: runner.Passed, Runner: "go", File: tree.Path(name)})
	}
	// Each Go package is a program of its own, so each that changed gets one.
	canary, _ := runner.Plant(report, ws, []tree.Path{"lib/parser.py", "b/x.go", "c/x.go", "d/x.go", "parser/x.go"}, "nonce")
	var got []tree.Path
	for _, file := range canary.Files {
		got = append(got, file.Path)
		if text := string(file.Content); strings.Contains(text, "\r") && strings.Count(text, "\r\n") != strings.Count(text, "\n") {
			t.Errorf("line endings are mixed in %q", text)
		}
	}
	if want := "[b/x_test.go c/x_test.go d/x_test.go parser/x_test.go tests/test_parser.py tests/test_a.py tests/test_b.py]"; fmt.Sprint(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if other, _ := runner.Plant(report, ws, nil, "another"); other.Marker == canary.Marker {
		t.Error("the marker does not depend on the nonce")
	}
	if _, ok := runner.Plant(report, files(), nil, "nonce"); ok {
		t.Error("a canary was planted without a file")
	}
}

func TestJudge(t *testing.T) {
	failed := runner.Test{ID: "a_mark", Status: runner.Failed}
	for _, c := range []struct {
		tests []runner.Test
		exit  int
		want  runner.Outcome
	}{
		{[]runner.Test{failed}, 1, runner.Caught},
		{[]runner.Test{failed}, 0, runner.Disarmed},
		{[]runner.Test{failed, {ID: "b_mark", Status: runner.Passed}}, 1, runner.Disarmed},
		{[]runner.Test{{ID: "a_mark", Status: runner.ExpectedFailure}}, 0, runner.Unseen},
		{[]runner.Test{{ID: "a_mark", Status: runner.Failed, Broken: true}}, 1, runner.Unseen},
		{[]runner.Test{{ID: "other", Status: runner.Failed}}, 1, runner.Unseen},
	} {
		if got := (runner.Canary{Marker: "mark"}).Judge(runner.Report{Tests: c.tests}, c.exit); got != c.want {
			t.Errorf("%v, exit %d: got %s, want %s", c.tests, c.exit, got, c.want)
		}
	}
}

func FuzzPlant(f *testing.F) {
	f.Add("go", "func TestIt(t *testing.T) {}", "TestIt")
	f.Add("pytest", "'''\ndef test_it():\n'''\nclass A:\n\t@mark(\n1)\n\tdef test_it(self): \\\n pass", "A::test_it[1]")
	f.Add("jest", "it('a', () => expect(1).toBe(1))", "a")
	f.Add("cargo", "mod tests {\n #[test]\n fn it() { '}' }\n}", "tests::it")
	f.Add("junit", "class A {\n@Test void it() {}}", "A.it")
	f.Fuzz(func(t *testing.T, name, code, test string) {
		report := runner.Report{Runners: []string{name}, Tests: []runner.Test{{ID: "A.java::" + test, Status: runner.Passed, Runner: name, File: "A.java"}}}
		canary, _ := runner.Plant(report, files("A.java", code), nil, "nonce")
		for _, file := range canary.Files {
			rest := code
			for _, b := range file.Content {
				rest = strings.TrimPrefix(rest, string([]byte{b}))
			}
			if !strings.Contains(string(file.Content), canary.Marker) || rest != "" {
				t.Errorf("%q is not the file with tests added", file.Content)
			}
		}
	})
}
