package digest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/journal"
	"pawl/internal/secret"
	"pawl/internal/text"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// The most of a diff that is shown. A file that would pass either is only listed.
const (
	maxDiffLines = 50_000
	maxDiffBytes = 8 << 20
)

// A LineKind is the first column of a line in a unified diff.
type LineKind byte

// The kinds of line.
const (
	Kept    LineKind = ' '
	Added   LineKind = '+'
	Removed LineKind = '-'
	Hunk    LineKind = '@'
	Remark  LineKind = '\\'
)

// A Line is one of a diff. Its text has been through [text.Visible].
type Line struct {
	Kind     LineKind
	Old, New int // its number on each side, or zero
	Text     string
	Findings []Finding
}

// A File is the change to one path.
type File struct {
	Path tree.Path
	Verb string
	// Test means that it is a test, or configures a check.
	Test           bool
	Added, Removed int
	Lines          []Line
	// Findings are those that name the file, but none of its Lines.
	Findings []Finding
}

// A Diff is a run's change, with the tests last.
type Diff []File

// Size returns the lines that d adds and removes.
func (d Diff) Size() (added, removed int) {
	for _, f := range d {
		added, removed = added+f.Added, removed+f.Removed
	}
	return added, removed
}

// Split parts the source from the tests.
func (d Diff) Split() (source, tests Diff) {
	if i := slices.IndexFunc(d, func(f File) bool { return f.Test }); i >= 0 {
		return d[:i], d[i:]
	}
	return d, nil
}

// ReadDiff returns what r has changed so far, with its findings in place and
// without secrets.
func ReadDiff(j *journal.Journal, r *Run, secrets *secret.Redactor) (Diff, error) {
	history, err := workspace.Load(j, r.ID)
	if errors.Is(err, workspace.ErrNoBaseline) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	isTest := map[tree.Path]bool{}
	for _, path := range r.Tests() {
		isTest[path] = true
	}
	var source, tests Diff
	lines, bytes := 0, 0
	for _, c := range history.Changes() {
		patch, err := history.Diff(c)
		if err != nil {
			return nil, err
		}
		f := parse(text.Visible(secrets.String(patch)))
		f.Path, f.Verb, f.Test = c.Path, c.Verb(), isTest[c.Path]
		if lines+len(f.Lines) > maxDiffLines || bytes+len(patch) > maxDiffBytes {
			f.Lines = []Line{{Kind: Remark, Text: "The diff is too large to show this file too: pawl diff has it."}}
		} else {
			lines, bytes = lines+len(f.Lines), bytes+len(patch)
		}
		if f.place(r.Findings, !r.Stale); f.Test {
			tests = append(tests, f)
		} else {
			source = append(source, f)
		}
	}
	return append(source, tests...), nil
}

// parse reads one path's diff in git's format.
func parse(patch string) (f File) {
	before, after, inHunk := 0, 0, false
	for raw := range strings.Lines(patch) {
		raw = strings.TrimSuffix(raw, "\n")
		line := Line{Kind: Remark, Text: raw}
		switch first, rest, _ := strings.Cut(raw, " "); {
		case first == "diff":
			inHunk = false
			continue
		case first == "@@":
			from, to, _ := strings.Cut(rest, " ")
			_, _ = fmt.Sscanf(from, "-%d", &before) // The header is pawl's own.
			_, _ = fmt.Sscanf(to, "+%d", &after)
			line.Kind, inHunk = Hunk, true
		case !inHunk && (first == "---" || first == "+++" || strings.HasSuffix(raw, " file mode 100644")), raw == "":
			continue
		case !inHunk:
		case raw[0] == '+':
			line = Line{Kind: Added, New: after, Text: raw[1:]}
			after, f.Added = after+1, f.Added+1
		case raw[0] == '-':
			line = Line{Kind: Removed, Old: before, Text: raw[1:]}
			before, f.Removed = before+1, f.Removed+1
		case raw[0] == ' ':
			line = Line{Kind: Kept, Old: before, New: after, Text: raw[1:]}
			before, after = before+1, after+1
		}
		f.Lines = append(f.Lines, line)
	}
	return f
}

// place puts the findings that name f on their lines, if the numbers still hold.
func (f *File) place(findings []Finding, byLine bool) {
	for _, finding := range findings {
		if finding.File == nil {
			continue
		}
		rest, ok := strings.CutPrefix(strings.TrimPrefix(*finding.File, "./"), string(f.Path))
		if !ok || rest != "" && rest[0] != ':' {
			continue
		}
		rest = strings.TrimPrefix(rest, ":")
		number, _ := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]) // Without one, it is the file's.
		if i := slices.IndexFunc(f.Lines, func(l Line) bool { return l.New == number }); byLine && number > 0 && i >= 0 {
			f.Lines[i].Findings = append(f.Lines[i].Findings, finding)
		} else {
			f.Findings = append(f.Findings, finding)
		}
	}
}
