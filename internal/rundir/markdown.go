package rundir

import (
	"bytes"
	"fmt"
	"strings"

	"pawl/internal/text"
)

// A page is Markdown in the making. Whatever its methods are given stays text,
// except for a format and a heading's level.
type page struct{ bytes.Buffer }

func (p *page) heading(level int, title string) {
	fmt.Fprintf(p, "%s %s\n\n", strings.Repeat("#", level), text.Cell(title))
}

func (p *page) linef(format string, args ...any) {
	fmt.Fprintf(p, "%s\n\n", text.Cell(fmt.Sprintf(format, args...)))
}

func (p *page) block(content string) {
	fmt.Fprintf(p, "%s\n\n", text.Fence(text.Visible(strings.TrimSpace(content))))
}

// table writes nothing without rows.
func (p *page) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(p, "| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(p, "| %s ", text.Cell(cell))
		}
		p.WriteString("|\n")
	}
	p.WriteString("\n")
}

// list writes a section, or nothing without items.
func list[S ~string](p *page, title string, items []S) {
	if len(items) == 0 {
		return
	}
	p.heading(2, title)
	for _, item := range items {
		fmt.Fprintf(p, "- %s\n", text.Cell(string(item)))
	}
	p.WriteString("\n")
}

func join[S ~string](items []S) string {
	var b strings.Builder
	for i, item := range items {
		if i > 0 {
			b.WriteString(", ")
		}
		b.WriteString(string(item))
	}
	return b.String()
}
