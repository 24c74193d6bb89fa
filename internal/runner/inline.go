package runner

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"pawl/internal/tree"
)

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

// Rewrites reports whether a change to a source file edits or removes a line of
// a test that stays with the source: a doctest, or any inline test unless Graft
// has parted them. Adding lines is no rewrite.
func Rewrites(p tree.Path, before, after []byte, parted bool) bool {
	rest := boundLines(p, string(after), parted)
	for _, line := range boundLines(p, string(before), parted) {
		at := slices.Index(rest, line)
		if at < 0 {
			return true
		}
		rest = rest[at+1:]
	}
	return false
}

func boundLines(p tree.Path, code string, parted bool) (bound []string) {
	keep := func(text string) {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" {
				bound = append(bound, line)
			}
		}
	}
	inside := false
	switch path.Ext(string(p)) {
	case ".rs":
		for line := range strings.Lines(code) {
			if fence := rustDoctest.matches(line) && strings.Contains(line, "```"); fence {
				inside = !inside
			} else if inside {
				keep(line)
			}
		}
		if items, _ := rustTests(code); !parted {
			for _, item := range items {
				keep(item.text)
			}
		}
	case ".py":
		for line := range strings.Lines(code) {
			line = strings.TrimSpace(line)
			if inside = strings.HasPrefix(line, ">>> ") || inside && line != "" && !hasAny(line, strings.HasPrefix, `"""`, "'''"); inside {
				keep(line)
			}
		}
	default:
		_, tests, _ := strings.Cut(code, "import.meta.vitest")
		keep(tests)
	}
	return bound
}

// Bound reports whether t is a doctest, which Graft leaves with its source.
func (t Test) Bound() bool { return strings.Contains(t.ID, "(doctest)") }
