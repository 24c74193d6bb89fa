package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"pawl/internal/journal"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// Diff returns one change in git's format. Of a binary file, or one that has no
// snapshot, it gives only the size.
func (h *History) Diff(c tree.Change) (string, error) {
	var diff strings.Builder
	from, to := label("a/", c.Path), label("b/", c.Path)
	fmt.Fprintf(&diff, "diff --git %s %s\n", from, to)
	switch before, after := gitMode(c.Before), gitMode(c.After); {
	case !c.Before.Exists():
		fmt.Fprintf(&diff, "new file mode %s\n", after)
		from = "/dev/null"
	case !c.After.Exists():
		fmt.Fprintf(&diff, "deleted file mode %s\n", before)
		to = "/dev/null"
	case before != after:
		fmt.Fprintf(&diff, "old mode %s\nnew mode %s\n", before, after)
	}
	if c.Before.Hash == c.After.Hash {
		return diff.String(), nil
	}
	before, err1 := h.Content(c.Path, c.Before)
	after, err2 := h.Content(c.Path, c.After)
	switch err := errors.Join(err1, err2); {
	case errors.Is(err, journal.ErrNoBlob):
		fmt.Fprintf(&diff, "Files %s and %s differ, and are too large to show (%s)\n", from, to, text.Bytes(max(c.Before.Size, c.After.Size)))
	case err != nil:
		return "", err
	case isBinary(before) || isBinary(after):
		fmt.Fprintf(&diff, "Binary files %s and %s differ (%s)\n", from, to, text.Bytes(max(c.Before.Size, c.After.Size)))
	default:
		diff.WriteString(udiff.Unified(from, to, string(before), string(after)))
	}
	return diff.String(), nil
}

// isBinary is git's test.
func isBinary(content []byte) bool { return bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0 }

// label quotes a name that could otherwise pass for lines of the diff.
func label(side string, path tree.Path) string {
	name := side + string(path)
	if !strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		return name
	}
	return strconv.Quote(name)
}
