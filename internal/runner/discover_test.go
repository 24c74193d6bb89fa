package runner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pawl/internal/runner"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// files makes a workspace of names, each followed by its content.
func files(pairs ...string) fstest.MapFS {
	ws := fstest.MapFS{}
	for pair := range slices.Chunk(pairs, 2) {
		ws[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return ws
}

const workflow = `
jobs:
  docs:
    defaults: {run: {working-directory: docs}}
    steps: [{run: npx jest}]
  test:
    steps:
      - uses: actions/checkout@v4
      - run: |
          pip install pytest
          ruff check .
          pytest --cov=${{ matrix.package }}
          pytest \
          checks
`

func TestChoose(t *testing.T) {
	const caseClass = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
	for _, c := range []struct {
		name string
		ws   fstest.MapFS
		want string
	}{
		{"nothing", files("README.md", ""), ""},
		{"go.mod", files("go.mod", "", "sub/go.mod", ""), "go test ./..."},
		{"Makefile first", files("go.mod", "", "Makefile", "GO ?= go\ntest: unit\nunit:\n\t@$(GO) test -race ./...\n"), "make test"},
		{"Makefile that downloads", files("go.mod", "", "Makefile", "test: deps\n\tgo test ./...\ndeps:\n\tgo get ./...\n"), "go test ./..."},
		{"Makefile that lints too", files("go.mod", "", "Makefile", "test:\n\tgolangci-lint run\n\tgo test ./...\n"), "go test ./..."},
		{"Makefile with an unknown runner", files("Makefile", "check:\r\n\t./selftest\r\n"), "make check"},
		{"Makefile for two languages", files("Makefile", "test:\n\tgo test ./...\n\t$(MAKE) -C web\n", "go.mod", "",
			"web/Makefile", "all:\n\tnpm test\n", "web/package.json", `{"scripts": {"test": "jest"}}`), "make test"},
		{"npm", files("package.json", `{"scripts": {"test": "mocha", "lint": "eslint ."}}`), "npm test"},
		{"npm's placeholder", files("package.json", `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`), ""},
		{"a watcher", files("package.json", `{"scripts": {"test": "jest --watch", "test:ci": "jest --ci"}}`), "npm run test:ci"},
		{"pnpm", files("package.json", `{"scripts": {"test": "vitest run"}}`, "pnpm-lock.yaml", ""), "pnpm test"},
		{"yarn", files("package.json", `{"packageManager": "yarn@4.1.0", "scripts": {"test": "ava"}}`), "yarn test"},
		{"malformed package.json", files("package.json", `{"scripts":`), ""},
		{"pyproject", files("pyproject.toml", "[tool.pytest.ini_options]\n"), "python3 -m pytest"},
		{"src layout", files("pyproject.toml", "", "src/a.py", "", "tests/test_a.py", "def test_a(): pass"), "PYTHONPATH=src python3 -m pytest"},
		{"virtual environment", files("pytest.ini", "", ".venv/pyvenv.cfg", ""), ".venv/bin/python -m pytest"},
		{"Django", files("manage.py", ""), "python3 manage.py test"},
		{"bare unittest", files("test_a.py", caseClass), "python3 -m unittest"},
		{"bare pytest", files("test_a.py", "def test_a(): pass"), "python3 -m pytest"},
		{"tests that are no package", files("tests/test_a.py", caseClass), "python3 -m unittest discover -s tests"},
		{"tests inside a package", files("a/__init__.py", "", "a/tests/__init__.py", "", "a/tests/test_a.py", caseClass), "python3 -m unittest"},
		{"Cargo", files("Cargo.toml", "[package]\n"), "cargo test"},
		{"Cargo workspace", files("Cargo.toml", "[workspace]\n", "core/Cargo.toml", ""), "cargo test --workspace"},
		{"Maven", files("pom.xml", ""), "mvn -B test"},
		{"Gradle", files("build.gradle.kts", "", "gradlew", ""), "./gradlew cleanTest test"},
		{"projects below the top", files("go.mod", "", "my web/package.json", `{"scripts": {"test": "jest", "check": "ava"}}`, "examples/Cargo.toml", ""),
			"go test ./...; cd './my web' && npm test"},
		{"only a workflow", files(".github/workflows/ci.yml", workflow), "pytest checks"},
		{"a workflow comes last", files(".github/workflows/ci.yml", workflow, "go.mod", ""), "go test ./..."},
	} {
		if got := strings.Join(runner.Choose(runner.Discover(c.ws)), "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestDiscoverOrdersAndExplains(t *testing.T) {
	var got []string
	for _, f := range runner.Discover(files("go.mod", "", "Makefile", "test:\n\tdocker run x\nlint:\n\tgofmt -l .\n", ".github/workflows/ci.yml", workflow)) {
		got = append(got, fmt.Sprintf("%s from %s tests=%t unfit=%t", f.Run, f.From.Base(), f.Tests, f.Unfit))
	}
	want := []string{
		"go test ./... from go.mod tests=true unfit=false",
		"pytest checks from ci.yml tests=true unfit=false",
		"make test from Makefile tests=true unfit=true",
		"go vet ./... from go.mod tests=false unfit=false",
		"make lint from Makefile tests=false unfit=false",
		"ruff check . from ci.yml tests=false unfit=false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestScripts(t *testing.T) {
	ws := files(
		"Makefile", "include more.mk\ntest: build\n\t$(RUN)\nloop: loop\n\t$(MAKE) loop\n",
		"more.mk", "RUN := ./go.sh\n",
		"go.sh", "#!/bin/sh\n. \"$(dirname \"$0\")/scripts/env.sh\"\ngo test ./...\n",
		"scripts/env.sh", "export A=1\n",
		"package.json", `{"scripts": {"pretest": "node scripts/prepare.js", "test": "npm run inner", "inner": "bash go.sh"}}`,
		"scripts/prepare.js", "", "verify.py", "", "app.py", "", "test_app.py", "",
		"greet.sh", "echo hello $1\n",
	)
	for command, want := range map[string][]tree.Path{
		"make test":                          {"go.sh", "scripts/env.sh"},
		"make loop":                          nil,
		"npm test | tail":                    {"go.sh", "scripts/env.sh", "scripts/prepare.js"},
		"timeout 5 env A=1 python verify.py": {"verify.py"},
		"bash -ec 'cd scripts && sh env.sh'": {"scripts/env.sh"},
		"sh greet.sh":                        {"greet.sh"},
		// These try the product out, or are tests themselves.
		`test "$(sh greet.sh you)" = hello`: nil,
		"python3 app.py | grep ok":          nil,
		"python3 test_app.py":               nil,
		"if then (":                         nil,
	} {
		if got := runner.Follow(command, ws).Scripts; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestMissing(t *testing.T) {
	for _, c := range []struct {
		command      string
		exit         int
		output, want string
	}{
		{"pytest", 127, "bash: line 1: pytest: command not found\n", "pytest"},
		{"npm test", 127, "> jest\n\nsh: 1: jest: not found\n", "jest"},
		{"make test", 2, "make: go: No such file or directory\nmake: *** [Makefile:2: test] Error 127\n", "go"},
		{"python3 -m pytest", 1, "/usr/bin/python3: No module named pytest\n", "pytest"},
		{"cargo nextest run", 101, "error: no such command: `nextest`\n", "nextest"},
		{"pytest || true", 0, "bash: line 1: pytest: command not found\n", ""},
		{".venv/bin/pytest", 127, "bash: line 1: .venv/bin/pytest: No such file or directory\n", ".venv/bin/pytest"},
		// The product or a test said these.
		{"pytest", 1, "sh: 1: helper: not found\n1 failed\n", ""},
		{"pytest", 1, "/usr/bin/python3: No module named calc\n1 failed\n", ""},
		{"python3 -m unittest", 1, "ModuleNotFoundError: No module named 'calc'\n", ""},
		{"cat out.txt", 1, "cat: out.txt: No such file or directory\n", ""},
		// These are for the change to write.
		{"./greet", 127, "bash: line 1: ./greet: No such file or directory\n", ""},
		{"bash greet.sh", 127, "bash: greet.sh: No such file or directory\n", ""},
		{"python3 -m calc", 1, "/usr/bin/python3: No module named calc\n", ""},
	} {
		if got, ok := runner.Missing(c.command, c.exit, c.output); got != c.want || ok != (c.want != "") {
			t.Errorf("%s, %q: got %q, %t; want %q", c.command, c.output, got, ok, c.want)
		}
	}
}

func FuzzDiscover(f *testing.F) {
	for _, seed := range []string{workflow, "A += $(A) $(A)\ntest: $(A)\n\tmake -C sub $(A)\n", `{"scripts": {"check": "ava", "test": "run-s *"}}`, "cd ${X:-sub} && sh -c './test.sh'"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ws := files("Makefile", text, "sub/package.json", text, "test.sh", text, ".github/workflows/ci.yml", text)
		for _, run := range runner.Choose(runner.Discover(ws)) {
			if run == "" {
				t.Error("an empty command was chosen")
			}
		}
		for _, script := range runner.Follow(text, ws).Scripts {
			if ws[string(script)] == nil {
				t.Errorf("%s does not exist", script)
			}
		}
	})
}

// A program is missing only if the command failed, and its output names that program.
func FuzzMissing(f *testing.F) {
	f.Add("npm test", "sh: 1: jest: not found\nmake: *** Error 127")
	f.Add("python3 -m pytest", "/usr/bin/python3: No module named pytest")
	f.Fuzz(func(t *testing.T, command, output string) {
		for _, exit := range []int{0, 1, 127} {
			if program, ok := runner.Missing(command, exit, output); ok && (exit == 0 || program == "" || !strings.Contains(text.Plain(output), program)) {
				t.Errorf("after exit %d, %q is missing", exit, program)
			}
		}
	})
}
