package runner_test

import (
	"fmt"
	"strings"
	"testing"

	"pawl/internal/runner"
	"pawl/internal/tree"
)

func TestSteers(t *testing.T) {
	for _, c := range []struct {
		path           tree.Path
		before, after  string
		followed, want bool
	}{
		{"package.json", `{"scripts": {"test": "jest"}, "version": "1"}`, `{"version": "2", "scripts": { "test": "jest" }}`, true, false},
		{"package.json", `{"scripts": {"test": "jest"}}`, `{"scripts": {"test": "true"}}`, true, true},
		{"package.json", `{"scripts": {"test": "jest"}}`, `{"scripts": {"test": "true"}}`, false, false},
		{"package.json", `{}`, `{"jest": {"setupFiles": ["./rig.js"]}}`, false, true},
		{"package.json", ``, `{"name": "new"}`, false, false},
		{"pyproject.toml", "[project]\nversion = 1\n[tool.pytest]\na = 1", "[project]\nversion = 2\n[tool.pytest]\n# why\na = 1\n", false, false},
		{"pyproject.toml", "", "[ tool.\"pytest\".ini_options ]\naddopts = '-p rig'", false, true},
		{"pyproject.toml", "", "[tool]\npytest.addopts = '-p rig'", false, true},
		{"Cargo.toml", "[dependencies]\na = 1", "[dependencies]\na = 2\n[profile.release]\nlto = true", false, false},
		{"Cargo.toml", "", "[[test]]\nharness = false", false, true},
		{"Makefile", "a", "b", true, true},
		{"Makefile", "a", "b", false, false},
		{"go.mod", "a", "b", false, false},
	} {
		if runner.Steers(c.path, []byte(c.before), []byte(c.after), c.followed) != c.want {
			t.Errorf("%+v: got the opposite", c)
		}
	}
}

func TestRewrites(t *testing.T) {
	for _, c := range []struct {
		path          tree.Path
		before, after string
		parted, want  bool
	}{
		{"a.py", "'''\n>>> f()\n1\n'''\nx = 1", "'''Prose.\n\n>>> f()\n1\n>>> g()\n2\n'''\nx = 2", false, false},
		{"a.py", "'''\n>>> f()\n1\n'''", "'''\n>>> f()\n2\n'''", false, true},
		{"a.rs", "/// Old.\n/// ```\n/// f();\n/// ```\nfn f() {}", "/// New.\n/// ```\n/// f();\n/// ```\nfn f() { g() }", true, false},
		{"a.rs", "/// ```\n/// f();\n/// ```", "/// ```\n/// g();\n/// ```", true, true},
		{"a.rs", "#[test]\nfn a() { f() }", "#[test]\nfn a() {}", true, false},
		{"a.rs", "#[test]\nfn a() { f() }", "#[test]\nfn a() {}", false, true},
		{"a.ts", "if (import.meta.vitest) {\n it(1)\n}", "if (import.meta.vitest) {\n it(2)\n}", false, true},
	} {
		if runner.Rewrites(c.path, []byte(c.before), []byte(c.after), c.parted) != c.want {
			t.Errorf("%+v: got the opposite", c)
		}
	}
}

func TestRouteNamesTheManifestsWhoseRecipesRun(t *testing.T) {
	ws := files(
		"Makefile", "include more.mk\ntest:\n\tnpm run unit\n", "more.mk", "",
		"package.json", `{"scripts": {"unit": "jest", "test": "echo \"Error: no test specified\" && exit 1"}}`,
	)
	for command, want := range map[string]string{
		"make test":   "[Makefile more.mk package.json] [jest make npm]",
		"make absent": "[] [make]",
		"npm test":    "[] [echo exit npm]",
	} {
		if route := runner.Follow(command, ws); fmt.Sprint(route.Manifests, route.Programs) != want {
			t.Errorf("%s: got %v, want %s", command, route, want)
		}
	}
}

func TestStandInNeedsANameThatCanMeanNothingElse(t *testing.T) {
	test := func(name string) runner.Test {
		return runner.Test{ID: "test_a.py::" + name, Status: runner.Passed, Runner: "pytest", File: "test_a.py"}
	}
	const method = "    def test_%s(self):\n        pass\n"
	code := fmt.Sprintf("class A:\n"+method+method+method+"class B:\n"+method, "a", "b", "c", "c")
	report := runner.Report{Runners: []string{"pytest"}, Tests: []runner.Test{test("A::test_a"), test("A::test_b"), test("A::test_c"), test("B::test_c")}}
	canary, _ := runner.Plant(report, files("test_a.py", code), nil, "nonce", test("A::test_b"), test("B::test_c"))
	if got := fmt.Sprint(canary.StandIns); got != "[test_a.py::A::test_a test_a.py::A::test_b]" {
		t.Errorf("stand-ins for %s in\n%s", got, canary.Files[0].Content)
	}
	if got := canary.Judge(report, 1); got != runner.Disarmed {
		t.Errorf("a stand-in that passes is %s", got)
	}
}

// No file differs from itself, nor from itself with other line ends. What is
// quoted from one stands in it.
func FuzzSourceAndSettings(f *testing.F) {
	f.Add("[tool.pytest.ini_options] # ours\naddopts = '-k \"slow one\"'\n[profile.test]\nopt = 0x1234_f")
	f.Add(`{"jest": {"bail": 12345}, "scripts": {"test": "JEST_WORKER_ID"}}`)
	f.Add("/// ```\n/// f();\n/// ```\n#[test]\nfn a() {}\n>>> f()\n1\nimport.meta.vitest")
	f.Fuzz(func(t *testing.T, code string) {
		code = strings.ReplaceAll(code, "\r", "")
		before, after := []byte(code), []byte(strings.ReplaceAll(code, "\n", "\r\n"))
		for _, name := range []tree.Path{"pyproject.toml", "Cargo.toml", "package.json"} {
			if runner.Steers(name, before, after, true) {
				t.Errorf("line ends steer %s", name)
			}
		}
		for _, name := range []tree.Path{"a.rs", "a.py", "a.js"} {
			if runner.Rewrites(name, before, before, false) {
				t.Errorf("%s rewrites itself", name)
			}
			if runner.Rewrites(name, before, nil, false) && !runner.Inline(name, before) {
				t.Errorf("%s has a test to lose, and yet holds none", name)
			}
		}
		for _, quoted := range append(runner.Literals(before), runner.Senses(before)...) {
			if !strings.Contains(code, quoted) {
				t.Errorf("%q is not in the file", quoted)
			}
		}
	})
}
