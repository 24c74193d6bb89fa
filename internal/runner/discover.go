package runner

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"mvdan.cc/sh/v3/syntax"

	"pawl/internal/tree"
)

const (
	maxFolders   = 64 // below the top, looked into for a project of their own
	maxWorkflows = 16
	maxFound     = 64
	maxSampled   = 20 // Python test files, read to see whether they need pytest
)

// Found is a command that the project itself checks with.
type Found struct {
	Run  string
	From tree.Path
	// Tests means that it runs tests, as against a linter or a build.
	Tests bool
	// Suites are the languages whose tests it runs, each with its folder.
	Suites []string
	// Unfit means that it needs the network, watches or deploys.
	Unfit bool

	rank rank
}

// A rank orders commands that test the same thing.
type rank int

const (
	declared    rank = iota // the project's own name for running its tests
	customary               // what the language's tools do unasked
	burdened                // declared, but it needs linters too, which may be absent
	transcribed             // from a workflow, and so written for another machine
)

// Discover returns the check commands of a project, the best first: those that
// run tests, and then linters and builds. It looks at the top folder, and in
// those just below for a language that the top lacks.
func Discover(ws fs.FS) []Found {
	found := append(fromMakefile(ws), fromManifests(ws, ".")...)
	atTop := map[string]bool{}
	for _, f := range found {
		for _, suite := range f.Suites {
			atTop[suite] = true
		}
	}
	folders := slices.DeleteFunc(list(ws, "."), func(e fs.DirEntry) bool { return !e.IsDir() || notProject.matches(e.Name()) })
	for _, folder := range folders[:min(len(folders), maxFolders)] {
		for _, f := range fromManifests(ws, folder.Name()) {
			if f.Suites != nil && !atTop[path.Base(f.Suites[0])] {
				found = append(found, f)
			}
		}
	}
	found = append(found, fromWorkflows(ws)...)

	slices.SortStableFunc(found, func(a, b Found) int { return a.order() - b.order() })
	seen := map[string]bool{}
	found = slices.DeleteFunc(found, func(f Found) bool {
		repeated := seen[f.Run]
		seen[f.Run] = true
		return repeated
	})
	return found[:min(len(found), maxFound)]
}

var notProject = lazy(`^([._].*|node_modules|vendor|third[-_]?party|examples?|samples?|docs?|website|templates?|fuzz|bench\w*|tests?|test[-_]?data|fixtures|e2e|venv|target|build|dist|tools)$`)

func (f Found) order() int {
	order := int(f.rank)
	if f.Unfit {
		order += 10
	}
	if !f.Tests {
		order += 100
	}
	return order
}

// Choose returns the commands to run where the user names none: one for each
// suite, and none that is unfit. A workflow's command, or one whose runner
// cannot be told, is chosen only for want of any other.
func Choose(found []Found) []string {
	var chosen []string
	var fallback string
	covered := map[string]bool{}
	for _, f := range found {
		switch {
		case !f.Tests || f.Unfit || slices.ContainsFunc(f.Suites, func(suite string) bool { return covered[suite] }):
		case f.Suites == nil || f.rank == transcribed:
			fallback = cmp.Or(fallback, f.Run)
		default:
			chosen = append(chosen, f.Run)
			for _, suite := range f.Suites {
				covered[suite] = true
			}
		}
	}
	if chosen == nil && fallback != "" {
		return []string{fallback}
	}
	return chosen
}

// describe follows a command to see what it does.
func describe(ws fs.FS, run, from string, rank rank) (f Found, lints bool) {
	f = Found{Run: run, From: tree.Path(from), rank: rank}
	for _, c := range follow(run, ws).calls {
		language := suite(c.line)
		f.Tests = f.Tests || language != ""
		f.Unfit = f.Unfit || facts().Commands.Unfit.matches(c.line)
		lints = lints || facts().Commands.Lint.matches(c.line)
		if name := path.Join(c.dir, language); language != "" && language != "other" && !slices.Contains(f.Suites, name) {
			f.Suites = append(f.Suites, name)
		}
	}
	return f, lints
}

func fromMakefile(ws fs.FS) (found []Found) {
	name := makefileIn(ws, ".")
	rules := readMakefile(ws, ".", name).rules
	for _, target := range []string{"test", "tests", "check", "test-unit", "unit-test", "lint", "vet", "typecheck", "build"} {
		if rules[target] == nil {
			continue
		}
		f, lints := describe(ws, "make "+target, name, declared)
		f.Tests = f.Tests || strings.Contains(target, "test") || target == "check" && !lints
		if lints || !strings.HasPrefix(target, "test") {
			f.rank = burdened
		}
		found = append(found, f)
	}
	return found
}

// fromManifests returns the commands that the build files in dir imply.
func fromManifests(ws fs.FS, dir string) (found []Found) {
	has := func(name string) bool { return isFile(ws, path.Join(dir, name)) }
	add := func(language, from, test string, others ...string) {
		for _, run := range append([]string{test}, others...) {
			isTest := run == test
			if run == "" {
				continue
			}
			if quoted, err := syntax.Quote("./"+dir, syntax.LangBash); dir != "." && err == nil {
				run = "cd " + quoted + " && " + run
			}
			f, _ := describe(ws, run, path.Join(dir, from), customary)
			if isTest && len(f.Suites) < 2 {
				f.Tests, f.Suites = true, []string{path.Join(dir, language)}
			}
			found = append(found, f)
		}
	}
	wrapped := func(program, wrapper string) string {
		if has(wrapper) {
			return "./" + wrapper
		}
		return program
	}
	if has("package.json") {
		test, others := packageCommands(ws, dir)
		add("javascript", "package.json", test, others...)
	}
	if has("go.mod") {
		add("go", "go.mod", "go test ./...", "go vet ./...")
	}
	if has("Cargo.toml") {
		test := "cargo test"
		if cargoWorkspace.matches(readText(ws, path.Join(dir, "Cargo.toml"))) {
			test += " --workspace"
		}
		add("rust", "Cargo.toml", test)
	}
	if test, from := pythonCommand(ws, dir); test != "" {
		add("python", from, test)
	}
	if has("pom.xml") {
		add("java", "pom.xml", wrapped("mvn", "mvnw")+" -B test")
	}
	gradle := []string{"build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle"}
	if i := slices.IndexFunc(gradle, has); i >= 0 {
		add("java", gradle[i], wrapped("gradle", "gradlew")+" cleanTest test") // Or it skips tests that it takes to be up to date.
	}
	return found
}

var cargoWorkspace = lazy(`(?m)^\[workspace\]`)

func packageCommands(ws fs.FS, dir string) (test string, others []string) {
	p := readPackage(ws, dir)
	manager, _, _ := strings.Cut(p.PackageManager, "@")
	if !slices.Contains([]string{"pnpm", "yarn", "bun"}, manager) {
		manager = "npm"
	}
	for _, lock := range [][2]string{{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}, {"package-lock.json", "npm"}} {
		if p.PackageManager == "" && isFile(ws, path.Join(dir, lock[0])) {
			manager = lock[1]
		}
	}
	for _, name := range []string{"test", "test:unit", "test:ci", "check", "lint", "typecheck", "build"} {
		run := manager + " run " + name
		if name == "test" && manager != "bun" { // There it is a runner of its own.
			run = manager + " test"
		}
		switch script := p.Scripts[name]; {
		case script == "" || isPlaceholder(script):
		case test == "" && strings.HasPrefix(name, "test"):
			test = run
		default:
			others = append(others, run)
		}
	}
	return test, others
}

var (
	pytestSettings = lazy(`(?m)^\[(tool[.:])?pytest[\].]`)
	pytestStyle    = lazy(`(?m)^(import pytest|from pytest |(async )?def test|class Test\w*(\(object\)|\(\))?:)`)
)

// pythonCommand returns the command for the Python tests in dir, and the file that suggests it.
func pythonCommand(ws fs.FS, dir string) (run, from string) {
	has := func(name string) bool { return isFile(ws, path.Join(dir, name)) }
	project := dir == "." || has("pyproject.toml") || has("setup.py") || has("requirements.txt")
	if !project {
		return "", ""
	}
	python := "python3"
	if i := slices.IndexFunc([]string{".venv", "venv"}, func(name string) bool { return has(name + "/pyvenv.cfg") }); i >= 0 {
		python = []string{".venv", "venv"}[i] + "/bin/python"
	} else if len(list(ws, path.Join(dir, "src"))) > 0 && (has("pyproject.toml") || has("setup.py")) {
		python = "PYTHONPATH=src " + python // Or the tests would import an installed copy.
	}
	for _, name := range []string{"pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg", "conftest.py", "tests/conftest.py", "test/conftest.py"} {
		if has(name) && (strings.Contains(name, "test") || pytestSettings.matches(readText(ws, path.Join(dir, name)))) {
			return python + " -m pytest", name
		}
	}
	if has("manage.py") {
		return python + " manage.py test", "manage.py"
	}

	tests := pythonTests(ws, dir)
	for _, name := range tests {
		if !strings.HasPrefix(path.Base(name), "test") || pytestStyle.matches(readText(ws, path.Join(dir, name))) {
			return python + " -m pytest", name
		}
	}
	if tests == nil {
		return "", ""
	}
	if folder := path.Dir(tests[0]); folder != "." && !has(folder+"/__init__.py") {
		quoted, _ := syntax.Quote(folder, syntax.LangBash) // A file's name holds no NUL.
		return python + " -m unittest discover -s " + quoted, tests[0]
	}
	return python + " -m unittest", tests[0]
}

// pythonTests returns a few test files, relative to dir: from dir itself, its
// tests folder and what that holds, or the tests of a package.
func pythonTests(ws fs.FS, dir string) (tests []string) {
	folders := []string{".", "tests", "test"}
	for i := 0; i < len(folders) && i < maxFolders; i++ {
		for _, entry := range list(ws, path.Join(dir, folders[i])) {
			name := path.Join(folders[i], entry.Name())
			switch {
			case !entry.IsDir():
				if facts().Languages["python"].Tests.matches(name) && len(tests) < maxSampled {
					tests = append(tests, name)
				}
			case i == 1 || i == 2:
				folders = append(folders, name)
			case i == 0 && !notProject.matches(name) && isFile(ws, path.Join(dir, name, "__init__.py")):
				folders = append(folders, name, name+"/tests")
			}
		}
	}
	return tests
}

// fromWorkflows returns the lines of GitHub workflows that check something and stand alone.
func fromWorkflows(ws fs.FS) (found []Found) {
	const folder = ".github/workflows"
	entries := list(ws, folder)
	for _, entry := range entries[:min(len(entries), maxWorkflows)] {
		name := path.Join(folder, entry.Name())
		for _, script := range workflowScripts(readText(ws, name)) {
			for line := range strings.Lines(strings.ReplaceAll(script, "\\\n", "")) {
				if line = strings.TrimSpace(line); len(found) >= maxFound || strings.Contains(line, "$") {
					continue
				}
				if f, lints := describe(ws, line, name, transcribed); f.Tests || lints {
					found = append(found, f)
				}
			}
		}
	}
	return found
}

// workflowScripts returns the scripts of the steps that run in the top folder.
func workflowScripts(text string) (scripts []string) {
	type place struct {
		Dir string `yaml:"working-directory"`
	}
	var workflow struct {
		Jobs map[string]struct {
			Defaults struct{ Run place }
			Steps    []struct {
				Run   string
				Place place `yaml:",inline"`
			}
		}
	}
	if len(text) > maxScript || yaml.Unmarshal([]byte(text), &workflow) != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(workflow.Jobs)) {
		job := workflow.Jobs[name]
		for _, step := range job.Steps {
			if cmp.Or(step.Place.Dir, job.Defaults.Run.Dir, ".") == "." {
				scripts = append(scripts, step.Run)
			}
		}
	}
	return scripts[:min(len(scripts), maxScripts)]
}
