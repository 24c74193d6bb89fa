package runner

import "pawl/internal/tree"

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
