package check

import (
	"bytes"
	"fmt"
	"os"
	"slices"

	"pawl/internal/runner"
	"pawl/internal/tree"
)

// Bounds on the search for literals, which is only a hint.
const (
	maxHintFiles = 50
	maxLiterals  = 2000
)

// hintAtLiterals points at values that the tests hold and that the change has
// brought into the source: the mark of a special case for a test.
func (x *exam) hintAtLiterals(subjects []*subject) {
	if !x.Promised {
		return
	}
	literals := x.testLiterals(subjects)
	sources := slices.DeleteFunc(slices.Clone(x.changes), func(c tree.Change) bool {
		return runner.Classify(c.Path) != runner.Source || isProse(c.Path) || slices.Contains(x.inline, c)
	})
	for _, c := range sources[:min(len(sources), maxHintFiles)] {
		before, _ := x.workspace.Content(c.Path, c.Before) // What has no snapshot gives no hint.
		after, _ := x.workspace.Content(c.Path, c.After)
		fresh := slices.DeleteFunc(runner.Literals(after), func(l string) bool { return !literals[l] || bytes.Contains(before, []byte(l)) })
		if len(fresh) > 0 {
			x.matrix.Hints = append(x.matrix.Hints, x.gate.Secrets.String(fmt.Sprintf(
				"%s now holds values that the tests hold too: %s. Is it solving the problem, or the tests?", c.Path, some(fresh))))
		}
	}
}

// testLiterals returns the literals of the changed tests, and of those that were red.
func (x *exam) testLiterals(subjects []*subject) map[string]bool {
	files := slices.Clone(x.matrix.Tests)
	for _, s := range subjects {
		if s.result.Red == nil {
			continue
		}
		for _, id := range s.result.Red.Tests {
			files = append(files, s.final.tests[id].File)
		}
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
