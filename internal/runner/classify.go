package runner

import (
	"bytes"
	"path"

	"pawl/internal/tree"
)

// A Class is the part that a file plays in checks.
type Class int

// The classes of file.
const (
	Source   Class = iota // the product, and whatever else is none of these
	TestFile              // tests, fixtures, golden data and snapshots
	Config                // only configures checks
	Manifest              // both source and check configuration
)

func (c Class) String() string { return [...]string{"source", "test", "config", "manifest"}[c] }

// Classify says what a file is, by its path alone.
func Classify(p tree.Path) Class {
	name, files := string(p), facts().Files
	is := func(kind func(layout) pattern) bool {
		for _, language := range facts().Languages {
			if kind(language.layout).matches(name) {
				return true
			}
		}
		return kind(files.layout).matches(name)
	}
	switch {
	case files.Fixtures.matches(name):
		return TestFile
	case is(func(l layout) pattern { return l.Config }):
		return Config
	case is(func(l layout) pattern { return l.Manifest }):
		return Manifest
	case is(func(l layout) pattern { return l.Tests }), files.Nested.matches(name) && !files.Product.matches(name):
		return TestFile
	}
	return Source
}

var (
	rustDoctest   = lazy("(?m)^\\s*(//[/!]|\\*)?\\s*```|#!?\\[doc\\s*=\\s*include_str!")
	pythonDoctest = lazy(`(?m)^\s*>>> `)
)

// Inline reports whether a Source file also holds tests: Rust's test items,
// doctests, or Vitest's in-source tests.
func Inline(p tree.Path, content []byte) bool {
	switch path.Ext(string(p)) {
	case ".rs":
		items, whole := rustTests(string(content))
		return len(items) > 0 || whole || rustDoctest().Match(content)
	case ".py":
		return pythonDoctest().Match(content)
	case ".js", ".mjs", ".jsx", ".ts", ".mts", ".tsx":
		return bytes.Contains(content, []byte("import.meta.vitest"))
	}
	return false
}
