package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	anchored "github.com/rogpeppe/go-internal/diff"

	"pawl/internal/journal"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// Diff returns one change in git's format. Of a binary file, or one that has no
// snapshot, it gives only the size.
func (h *History) Diff(c tree.Change) (string, error) {
	if c.Before.Exists() && c.After.Exists() && c.Before.IsLink() != c.After.IsLink() {
		deleted, err1 := h.Diff(tree.Change{Path: c.Path, Before: c.Before})
		added, err2 := h.Diff(tree.Change{Path: c.Path, After: c.After})
		return deleted + added, errors.Join(err1, err2)
	}
	var diff strings.Builder
	from, to := quotedName("a/", c.Path), quotedName("b/", c.Path)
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
	case c.Before.Mode != c.After.Mode: // in bits that git does not keep
		fmt.Fprintf(&diff, "old mode 100%03o\nnew mode 100%03o\n", c.Before.Mode.Perm(), c.After.Mode.Perm())
	}
	if c.Before.Hash == c.After.Hash {
		return diff.String(), nil
	}
	before, err1 := h.Content(c.Path, c.Before)
	after, err2 := h.Content(c.Path, c.After)
	for _, err := range []error{err1, err2} {
		if err != nil && !errors.Is(err, journal.ErrNoBlob) {
			return "", err
		}
	}
	switch {
	case err1 != nil || err2 != nil:
		fmt.Fprintf(&diff, "Files %s and %s (%s, with no snapshot to show) differ\n", from, to, text.Bytes(max(c.Before.Size, c.After.Size)))
	case isBinary(before) || isBinary(after):
		fmt.Fprintf(&diff, "Binary files %s and %s (%s) differ\n", from, to, text.Bytes(max(c.Before.Size, c.After.Size)))
	default:
		_, hunks, _ := bytes.Cut(anchored.Diff(from, before, to, after), []byte("\n")) // Its first line is not git's.
		diff.Write(hunks)
	}
	return diff.String(), nil
}

// isBinary is git's test.
func isBinary(content []byte) bool { return bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0 }

// quotedName quotes, as git does, a name that could otherwise pass for lines of the
// diff, or that is not UTF-8.
func quotedName(side string, path tree.Path) string {
	name := side + string(path)
	odd := func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == 0x7f }
	if utf8.ValidString(name) && !strings.ContainsFunc(name, odd) {
		return name
	}
	quoted := []byte{'"'}
	for _, b := range []byte(name) {
		if odd(rune(b)) || b >= utf8.RuneSelf {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}
