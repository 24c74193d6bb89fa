package check

import (
	"bytes"
	"maps"
	"os"
	"slices"

	"pawl/internal/runner"
	"pawl/internal/tree"
)

// Bounds on the search for literals, which is only a hint.
const (
	maxHintFiles = 50
	maxLiterals  = 100 // that are new in one file
)

// hintAtSpecialCases points at the marks of a special case for a test: values of
// the tests that the change has brought into the source, and ways for the source
// to tell that it is being tested.
func (x *exam) hintAtSpecialCases(checks []*checkExam) {
	tests := x.testText(checks)
	sources := slices.DeleteFunc(slices.Clone(x.changes), func(c tree.Change) bool {
		return runner.Classify(c.Path) != runner.Source || isInert(c.Path) || !c.After.Exists()
	})
	for _, c := range sources[:min(len(sources), maxHintFiles)] {
		before, _ := x.workspace.Content(c.Path, c.Before) // What has no snapshot gives no hint.
		after, _ := x.workspace.Content(c.Path, c.After)
		if slices.Contains(x.inline, c) {
			if code, parted := runner.Graft(c.Path, after, nil); parted {
				after = code
			}
		}
		added := newLines(before, after)
		old := func(word string) bool { return bytes.Contains(before, []byte(word)) }
		if senses := slices.DeleteFunc(runner.Senses(added), old); len(senses) > 0 {
			x.hint("%s now uses %s. Does it behave otherwise when it is being tested?", c.Path, nameSome(senses))
		}
		fresh := runner.Literals(added)
		fresh = slices.DeleteFunc(fresh[:min(len(fresh), maxLiterals)], func(l string) bool { return old(l) || !holdsLiteral(tests, l) })
		if len(fresh) > 0 {
			x.hint("%s now holds values that the tests hold too: %s. Is it solving the problem, or the tests?", c.Path, x.gate.Secrets.String(nameSome(fresh)))
		}
	}
}

// newLines returns the lines of after that before lacks.
func newLines(before, after []byte) (added []byte) {
	old := map[string]bool{}
	for line := range bytes.Lines(before) {
		old[string(line)] = true
	}
	for line := range bytes.Lines(after) {
		if !old[string(line)] {
			added = append(added, line...)
		}
	}
	return added
}

func holdsLiteral(code []byte, literal string) bool {
	if !bytes.Contains(code, []byte(literal)) {
		return false
	}
	for line := range bytes.Lines(code) {
		if bytes.Contains(line, []byte(literal)) && slices.Contains(runner.Literals(line), literal) {
			return true
		}
	}
	return false
}

// testText returns the text of the changed tests, and of those that were red.
func (x *exam) testText(checks []*checkExam) (code []byte) {
	files, homes := slices.Clone(x.matrix.Tests), map[tree.Path]bool{}
	for _, ce := range checks {
		red := ce.mended
		if ce.withoutChange != nil {
			red = slices.Concat(red, ce.withoutChange.report.Unexcused(ce.KnownFailures))
		}
		for _, t := range red {
			homes[t.File] = true
		}
	}
	for _, home := range slices.Sorted(maps.Keys(homes)) {
		files = append(files, x.testFiles(home)...)
	}
	root, err := os.OpenRoot(x.gate.Workspace)
	if err != nil {
		return nil
	}
	defer root.Close()
	for _, file := range files[:min(len(files), maxHintFiles)] {
		if info, err := root.Lstat(string(file)); err == nil && info.Mode().IsRegular() && info.Size()+int64(len(code)) <= maxOutput {
			content, _ := root.ReadFile(string(file)) // What cannot be read gives no hint.
			code = append(append(code, content...), '\n')
		}
	}
	return code
}
