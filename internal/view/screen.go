// Package view shows runs to people and to scripts. It only reads. Whatever
// came from a repository, a tool or a model is made plain text on the way.
package view

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"pawl/internal/text"
)

// A Screen is somewhere to write lines, which may be a terminal.
type Screen struct {
	io.Writer
	Terminal bool
	colour   bool
}

// NewScreen returns the screen of w.
func NewScreen(w io.Writer, getenv func(string) string) Screen {
	file, ok := w.(*os.File)
	terminal := ok && term.IsTerminal(int(file.Fd())) && getenv("TERM") != "dumb"
	return Screen{w, terminal, terminal && getenv("NO_COLOR") == ""}
}

// A tone is one of the terminal's own colours, which suit its background.
type tone string

const (
	plain tone = ""
	bold  tone = "1"
	faint tone = "2"
	bad   tone = "31"
	good  tone = "32"
	wary  tone = "33"
)

func (s Screen) paint(t tone, words string) string {
	if !s.colour || t == plain {
		return words
	}
	return "\x1b[" + string(t) + "m" + words + "\x1b[0m"
}

// toneOf colours a status or a verdict.
func toneOf[S ~string](status S) tone {
	switch status {
	case "pass", "done", "done_with_notes", "answered":
		return good
	case "fail", "needs_human":
		return bad
	case "not_applicable":
		return faint
	default:
		return wary
	}
}

// width returns the columns of a terminal, or else a generous number.
func (s Screen) width() int {
	if file, ok := s.Writer.(*os.File); ok && s.Terminal {
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns >= 40 {
			return columns
		}
	}
	return 160
}

// Linef writes one line of plain text.
func (s Screen) Linef(format string, args ...any) {
	fmt.Fprintln(s, strings.ReplaceAll(text.Plain(fmt.Sprintf(format, args...)), "\n", "\n  "))
}

// Quote writes text that a model wrote, set off so that it cannot pass for pawl's.
func (s Screen) Quote(words string) {
	for line := range strings.Lines(strings.TrimSpace(text.Visible(words))) {
		fmt.Fprintln(s, s.paint(faint, "  │ ")+strings.TrimSuffix(line, "\n"))
	}
}

// A cell is one value of a table.
type cell struct {
	words string
	tone  tone
}

// table aligns rows, and cuts the last column to the screen. The others hold
// pawl's own words.
func (s Screen) table(indent string, rows [][]cell) {
	var widths []int
	for _, row := range rows {
		for i, c := range row[:len(row)-1] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], len(c.words))
		}
	}
	for _, row := range rows {
		line, room := indent, s.width()-len(indent)-1
		for i, c := range row[:len(row)-1] {
			line += s.paint(c.tone, fmt.Sprintf("%-*s", widths[i]+2, text.Visible(c.words)))
			room -= widths[i] + 2
		}
		last := row[len(row)-1]
		fmt.Fprintln(s, line+s.paint(last.tone, text.Line(last.words, max(room, 20))))
	}
}

// Table writes rows of plain words, aligned.
func (s Screen) Table(rows [][]string) {
	var cells [][]cell
	for _, row := range rows {
		var line []cell
		for _, words := range row {
			line = append(line, cell{words: words})
		}
		cells = append(cells, line)
	}
	s.table("", cells)
}
