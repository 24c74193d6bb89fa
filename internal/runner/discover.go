package runner

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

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

// order puts tests before the rest, then the fit before the unfit, and then goes by rank.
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
	if i := slices.IndexFunc(gradleFiles, has); i >= 0 {
		add("java", gradleFiles[i], wrapped("gradle", "gradlew")+" cleanTest test") // Or it skips tests that it takes to be up to date.
	}
	return found
}

var (
	cargoWorkspace = lazy(`(?m)^\[workspace\]`)
	gradleFiles    = []string{"build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle"}
)
