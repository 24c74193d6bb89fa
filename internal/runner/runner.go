// Package runner knows test runners: how to have each one report its tests
// without changing the command that starts it, how to read those reports, which
// files are tests or configure them, and how to plant a test that must fail.
//
// It starts no process and writes no file. Everything that it reads may be
// hostile, so its time is linear and its memory bounded. What is particular to
// a runner or a language is data, in runners.toml.
package runner

import (
	"slices"
	"strings"

	"pawl/internal/tree"
)

// A Status is how a test ended.
type Status string

// The ways in which a test can end.
const (
	Passed          Status = "pass"
	Failed          Status = "fail"
	Skipped         Status = "skip"
	ExpectedFailure Status = "xfail"
)

// weight decides which status stands when one test is reported twice.
func (s Status) weight() int {
	return slices.Index([]Status{Skipped, ExpectedFailure, Passed, Failed}, s)
}

// A Test is the result of one test. A package or module that cannot load is
// one Test too.
type Test struct {
	// ID is unique in a report, and the same on every tree and in every run.
	ID     string `json:"id"`
	Status Status `json:"status"`
	Runner string `json:"runner,omitempty"`
	// File defines the test; for Go it is the package's folder. It is empty if unknown.
	File tree.Path `json:"file,omitempty"`
	// Broken means that it failed by a compile, import or collection error or a
	// missing name, not by an assertion.
	Broken bool `json:"broken,omitempty"`
	// Message holds the first lines of a failure. A test that failed only because
	// a subtest did has none.
	Message string `json:"message,omitempty"`
}

// Is reports whether name is t's ID or its last components. The name of a test
// or suite also covers its subtests and parameters.
func (t Test) Is(name string) bool {
	name = steady(name)
	if strings.Contains(t.ID, "…") {
		name = position().ReplaceAllStringFunc(name, func(part string) string {
			if unnumbered := strings.TrimRight(part, "0123456789") + "…"; strings.Contains(t.ID, unnumbered) {
				return unnumbered
			}
			return part
		})
	}
	if name == "" || name == t.ID {
		return name != ""
	}
	starts := []string{"::", " > ", "/"}
	file := strings.Index(t.ID, "::")
	if file < 0 {
		starts = append(starts, ".")
	}
	for end := max(len(name), file+1); end <= len(t.ID); end++ {
		before, ok := strings.CutSuffix(t.ID[:end], name)
		after := t.ID[end:]
		if ok && (before == "" || hasAny(before, strings.HasSuffix, starts...)) &&
			(after == "" || hasAny(after, strings.HasPrefix, "/", "[", "(", " > ", " #")) {
			return true
		}
	}
	return false
}

// position matches how pytest names a value by its place in the list, which an ID leaves out.
var position = lazy(`[\[-][\pL_]\w*\d\b`)

func hasAny(s string, has func(s, part string) bool, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return has(s, part) })
}

// name returns t's ID without the file.
func (t Test) name() string { return strings.TrimPrefix(t.ID, string(t.File)+"::") }

// Family returns the ID of the outermost test or suite that holds t, which is
// t's own if none does. It stays the same where subtests or parameters are
// named at random.
func (t Test) Family() string {
	name := t.name()
	if r := facts().runner(t.Runner); r != nil && r.Nest != "" && t.ID != string(t.File) {
		if at := strings.Index(name, r.Nest); at > 0 {
			return t.ID[:len(t.ID)-len(name)+at]
		}
	}
	return t.ID
}

// A Report is what the known runners reported during one command.
type Report struct {
	// Runners names those that ran. Without any, there is only the exit status to go by.
	Runners []string `json:"runners,omitempty"`
	// Tests are sorted by ID.
	Tests []Test `json:"tests,omitempty"`
	// Unfinished means that a runner started and never reached its end, or that
	// it reported more than can be kept.
	Unfinished bool `json:"unfinished,omitempty"`
}

// Unexcused returns the failed tests that no name in known covers. A test that
// failed only because its subtests did is left to them.
func (r Report) Unexcused(known []string) []Test {
	failed := slices.DeleteFunc(slices.Clone(r.Tests), func(t Test) bool { return t.Status != Failed })
	parents := map[string]bool{}
	for _, t := range failed {
		for at := range len(t.ID) {
			if at > len(t.ID)-len(t.name()) && hasAny(t.ID[at:], strings.HasPrefix, "/", " > ") {
				parents[t.ID[:at]] = true
			}
		}
	}
	return slices.DeleteFunc(failed, func(t Test) bool {
		return t.Message == "" && !t.Broken && parents[t.ID] || slices.ContainsFunc(known, t.Is)
	})
}
