package runner

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	pytestSettings = lazy(`(?m)^\[(tool[.:])?pytest[\].]`)
	pytestStyle    = lazy(`(?m)^(import pytest|from pytest |(async )?def test|class Test\w*(\(object\)|\(\))?:)`)
)

// pythonCommand returns the command for the Python tests in dir, and the file that suggests it.
func pythonCommand(ws fs.FS, dir string) (run, from string) {
	has := func(name string) bool { return isFile(ws, path.Join(dir, name)) }
	if dir != "." && !has("pyproject.toml") && !has("setup.py") && !has("requirements.txt") {
		return "", ""
	}
	python := "python3"
	environments := []string{".venv", "venv"}
	if i := slices.IndexFunc(environments, func(name string) bool { return has(name + "/pyvenv.cfg") }); i >= 0 {
		python = environments[i] + "/bin/python"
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
			case folders[i] == "tests" || folders[i] == "test":
				folders = append(folders, name)
			case folders[i] == "." && !notProject.matches(name) && isFile(ws, path.Join(dir, name, "__init__.py")):
				folders = append(folders, name, name+"/tests")
			}
		}
	}
	return tests
}

// pythonStatements returns where each logical line starts that is not blank or a comment.
func pythonStatements(code string) []int {
	var starts []int
	line, depth := 0, 0 // line is -1 once it has been counted
	for at := len(code) - len(strings.TrimPrefix(code, "\ufeff")); at < len(code); at++ {
		c := code[at]
		if line >= 0 && !strings.ContainsRune(" \t\r\n\f#", rune(c)) {
			starts, line = append(starts, line), -1
		}
		switch c {
		case '#':
			comment, _, _ := strings.Cut(code[at:], "\n")
			at += len(comment) - 1
		case '"', '\'':
			quote := string(c)
			if triple := strings.Repeat(quote, 3); strings.HasPrefix(code[at:], triple) {
				quote = triple
			}
			at += stringLength(code[at:], quote) - 1
		case '\\':
			at += len(code[at:]) - len(strings.TrimPrefix(strings.TrimPrefix(code[at+1:], "\r"), "\n")) - 1
		case '\n':
			if depth <= 0 {
				line = at + 1
			}
		default:
			depth += nesting(string(c))
		}
	}
	return starts
}
