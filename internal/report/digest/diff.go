package digest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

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
	changes := history.Changes()
	changed := make([]tree.Path, len(changes))
	for i, c := range changes {
		changed[i] = c.Path
	}
	located := map[tree.Path][]locatedFinding{}
	for _, f := range r.Findings {
		path, line := Locate(f.Finding, r.Workspace, changed)
		located[path] = append(located[path], locatedFinding{f, line})
	}
	var source, tests Diff
	lines, bytes := 0, 0
	for _, c := range changes {
		patch, err := history.Diff(c)
		if err != nil {
			return nil, err
		}
		f := parse(secrets.String(patch))
		f.Path, f.Verb, f.Test = c.Path, c.Verb(), isTest[c.Path]
		if lines+len(f.Lines) > maxDiffLines || bytes+len(patch) > maxDiffBytes {
			f.Lines = []Line{{Kind: Remark, Text: "The diff is too large to show this file too: pawl diff has it."}}
		} else {
			lines, bytes = lines+len(f.Lines), bytes+len(patch)
		}
		if f.place(located[c.Path], !r.Stale); f.Test {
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
	reveal(f.Lines)
	return f
}

// reveal spells out what would make two lines that differ look the same. The CR of
// a CRLF is left out only where every line has one.
func reveal(lines []Line) {
	ended := func(i int) bool { return i+1 == len(lines) || lines[i+1].Kind != Remark }
	mixed := false
	for i, line := range lines {
		mixed = mixed || line.Old+line.New > 0 && ended(i) && !strings.HasSuffix(line.Text, "\r")
	}
	for i, line := range lines {
		if !mixed && ended(i) {
			line.Text = strings.TrimSuffix(line.Text, "\r")
		}
		// The space keeps a byte order mark from being taken for a file's own, and dropped.
		lines[i].Text = text.Visible(" " + spellInvalid(line.Text))[1:]
	}
}

// spellInvalid writes each byte that is not UTF-8 as in <0xE9>.
func spellInvalid(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var spelt strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&spelt, "<0x%X>", s[0])
		} else {
			spelt.WriteRune(r)
		}
		s = s[size:]
	}
	return spelt.String()
}

type locatedFinding struct {
	Finding
	line int // or zero
}

// place puts f's findings on their lines, if the numbers still hold.
func (f *File) place(findings []locatedFinding, byLine bool) {
	for _, found := range findings {
		if i := slices.IndexFunc(f.Lines, func(l Line) bool { return l.New == found.line }); byLine && found.line > 0 && i >= 0 {
			f.Lines[i].Findings = append(f.Lines[i].Findings, found.Finding)
		} else {
			f.Findings = append(f.Findings, found.Finding)
		}
	}
}
