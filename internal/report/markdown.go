package report

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"pawl/internal/report/digest"
	"pawl/internal/text"
)

// The most items of one list, and columns of one item, in a description. A forge
// refuses one that is very long.
const (
	maxItems = 50
	maxItem  = 400
)

// Markdown returns the report as the description of a pull request.
func (r *Report) Markdown() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "## %s\n\n**%s %s:** %s\n", prose(digest.Title(r.Task)), r.Status.Tone.Mark(), r.Status.Words, prose(r.Reason))
	point := func(p digest.Point) string { return fmt.Sprintf("- %s %s", p.Tone.Mark(), prose(p.Words)) } // The mark keeps the words from opening a block.
	part(&b, "", r.Grounds, point)
	part(&b, "### Findings\n\n", r.Findings, findingItem)
	part(&b, "### Criteria\n\n| | Must be true | Checks |\n|---|---|---|\n", r.Criteria, func(c digest.Criterion) string {
		var ids []string
		for _, each := range c.Checks {
			ids = append(ids, string(each.ID))
		}
		return row(standing(c.Status, ""), prose(string(c.ID)+": "+c.Text), prose(strings.Join(ids, ", ")))
	})
	part(&b, "| Check | Without the change | With it |\n|---|---|---|\n", r.Checks, func(c digest.Check) string {
		return row(prose(string(c.ID))+" "+code(c.Command), standing(c.Before, c.Was), standing(c.Now, c.Is))
	})
	part(&b, "### Waived, noted or not verified\n\n", r.Gaps, point)
	file := func(f digest.File) string {
		return fmt.Sprintf("- %s %s (+%d −%d)", code(string(f.Path)), f.Verb, f.Added, f.Removed)
	}
	source, tests := r.diff.Split()
	part(&b, "### The change\n\n", source, file)
	part(&b, "### Changes to tests and check configuration\n\n", tests, file)
	part(&b, "### Caught on the way\n\n", r.Earlier, findingItem)
	took, spent := r.stages.Total()
	fmt.Fprintf(&b, "\n---\npawl run %s: %s, %s, cost %v.\n", code(string(r.ID)), digest.Span(took), text.Count(spent.Steps, "step"), spent.Cost)
	return b.Bytes()
}

// part writes a line for each item under an opening, or nothing without items.
func part[T any](b *bytes.Buffer, opening string, items []T, line func(T) string) {
	if len(items) == 0 {
		return
	}
	b.WriteString("\n" + opening)
	for _, item := range items[:min(len(items), maxItems)] {
		b.WriteString(line(item) + "\n")
	}
	if len(items) > maxItems {
		fmt.Fprintf(b, "\nAnd %d more.\n", len(items)-maxItems)
	}
}

func findingItem(f digest.Finding) string {
	return fmt.Sprintf("- **%s** (%s): %s", f.ID, prose(f.Label()), prose(f.Issue))
}

func standing(p digest.Point, detail string) string {
	if detail != "" {
		detail = ": " + prose(detail)
	}
	return p.Tone.Mark() + " " + p.Words + detail
}

// row escapes the bars that [code] leaves alone, since those end a cell even there.
func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.ReplaceAll(cell, `\|`, "|"), "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |"
}

// live finds what a forge acts on even when it is escaped: mentions, links,
// references to issues, mathematics and emoji.
var live = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)[@$]|://|www\.|(#|gh-)\d|:[\w+-]+:`) })

// prose returns words that stay text, on one line.
func prose(s string) string {
	words := strings.Fields(text.Line(s, maxItem))
	for i, word := range words {
		if live().MatchString(word) {
			words[i] = code(word)
		} else {
			words[i] = text.Cell(word)
		}
	}
	return strings.Join(words, " ")
}

// code returns a span that nothing in s can close.
func code(s string) string {
	s, ticks := text.Line(text.Visible(s), maxItem), "`"
	for strings.Contains(s, ticks) {
		ticks += "`"
	}
	if len(ticks) > 1 || s == "" {
		s = " " + s + " "
	}
	return ticks + s + ticks
}
