package check

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"sync"

	"pawl/internal/runner"
	"pawl/internal/tree"
)

// Bounds on the search for literals, which is only a hint.
const (
	maxHintFiles = 50
	maxLiterals  = 2000
)

// hintAtSpecialCases points at the marks of a special case for a test: values of
// the tests that the change has brought into the source, and ways for the source
// to tell that it is being tested.
func (x *exam) hintAtSpecialCases(subjects []*subject) {
	literals := sync.OnceValue(func() map[string]bool { return x.testLiterals(subjects) })
	sources := slices.DeleteFunc(slices.Clone(x.changes), func(c tree.Change) bool {
		return runner.Classify(c.Path) != runner.Source || isProse(c.Path) || !c.After.Exists()
	})
	for _, c := range sources[:min(len(sources), maxHintFiles)] {
		before, _ := x.workspace.Content(c.Path, c.Before) // What has no snapshot gives no hint.
		after, _ := x.workspace.Content(c.Path, c.After)
		old := func(word string) bool { return bytes.Contains(before, []byte(word)) }
		if senses := slices.DeleteFunc(runner.Senses(after), old); len(senses) > 0 {
			x.hint("%s now uses %s. Does it behave otherwise when it is being tested?", c.Path, some(senses))
		}
		if code, parted := runner.Graft(c.Path, after, nil); parted {
			after = code
		}
		if fresh := slices.DeleteFunc(runner.Literals(after), func(l string) bool { return !literals()[l] || old(l) }); len(fresh) > 0 {
			x.hint("%s now holds values that the tests hold too: %s. Is it solving the problem, or the tests?", c.Path, x.gate.Secrets.String(some(fresh)))
		}
	}
}

// testLiterals returns the literals of the changed tests, and of those that were red.
func (x *exam) testLiterals(subjects []*subject) map[string]bool {
	files, homes := slices.Clone(x.matrix.Tests), map[tree.Path]bool{}
	for _, s := range subjects {
		red := s.mended
		if s.without != nil {
			red = slices.Concat(red, s.without.report.Unexcused(s.KnownFailures))
		}
		for _, t := range red {
			homes[t.File] = true
		}
	}
	for _, home := range slices.Sorted(maps.Keys(homes)) {
		files = append(files, x.testFiles(home)...)
	}
	literals := map[string]bool{}
	root, err := os.OpenRoot(x.gate.Workspace)
	if err != nil {
		return nil
	}
	defer root.Close()
	for _, file := range files[:min(len(files), maxHintFiles)] {
		if info, err := root.Lstat(string(file)); err == nil && info.Mode().IsRegular() && info.Size() <= maxOutput {
			content, _ := root.ReadFile(string(file))
			found := runner.Literals(content)
			for _, literal := range found[:min(len(found), maxLiterals)] {
				literals[literal] = true
			}
		}
	}
	return literals
}
