package cockpit

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"pawl/internal/report/digest"
	"pawl/internal/text"
)

// A style is a list of SGR parameters. The colours are the terminal's own, which
// suit its background, and none carries a meaning that the words do not.
type style string

const (
	plain   style = ""
	bold    style = "1"
	faint   style = "2"
	current style = "1;4"
	// inverse belongs to the frame, the alarm and prompts. No content gets it.
	inverse style = "7"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	accent  style = "36"
)

func (s style) and(other style) style { return style(strings.Trim(string(s+";"+other), ";")) }

func (s style) of(words string) span { return span{words, s} }

func styleOf(t digest.Tone) style {
	switch t {
	case digest.Good:
		return green
	case digest.Bad:
		return red
	case digest.Wary:
		return yellow
	case digest.Busy:
		return accent
	default:
		return faint
	}
}

func mark(t digest.Tone) span { return styleOf(t).of(t.Mark() + " ") }

func standing(p digest.Point) span { return styleOf(p.Tone).of(p.Tone.Mark() + " " + p.Words) }

// A span is words in one style. They may be anyone's, and hold anything.
type span struct {
	words string
	style style
}

// shown returns words as they go on one row of the screen.
func shown(words string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text.Visible(words), "\n", " "), "\t", "    ")
}

// A line is one row, or a part of one.
type line []span

func (l line) width() (columns int) {
	for _, s := range l {
		columns += ansi.StringWidth(shown(s.words))
	}
	return columns
}

// fit cuts or pads l to a width.
func (l line) fit(width int) line {
	fitted, room := make(line, 0, len(l)+1), max(width, 0)
	for i, s := range l {
		s.words = shown(s.words)
		if columns := ansi.StringWidth(s.words); room > 0 && (columns > room || columns == room && l[i+1:].width() > 0) {
			s.words = ansi.Truncate(s.words, room-1, "") + "…"
			fitted, room = append(fitted, s), room-ansi.StringWidth(s.words)
			break
		} else if columns <= room {
			fitted, room = append(fitted, s), room-columns
		}
	}
	return append(fitted, plain.of(strings.Repeat(" ", max(room, 0))))
}

// paint is the only way to the terminal, so no span can control it.
func (l line) paint(to *strings.Builder, width int) {
	for _, s := range l.fit(width) {
		if s.style == plain {
			to.WriteString(s.words)
		} else {
			to.WriteString("\x1b[" + string(s.style) + "m" + s.words + "\x1b[m")
		}
	}
}

// spread puts right at the end of a row, and gives left what remains.
func spread(left, right line, width int) line {
	return slices.Concat(left.fit(width-right.width()-1), line{plain.of(" ")}, right)
}

func rule(title string, width int) line {
	if title == "" {
		return line{faint.of(strings.Repeat("─", max(width, 0)))}
	}
	return line{bold.of(title + " "), faint.of(strings.Repeat("─", max(width-ansi.StringWidth(title)-1, 0)))}
}

// hang wraps words as one paragraph after a lead, and indents the rest as far.
func hang(lead line, s style, words string, width int) []line {
	return flow(lead, line{plain.of(strings.Repeat(" ", lead.width()))}, s, shown(words), width, wrapWords)
}

// quote sets another's words off with a bar on every row, so that they cannot
// pass for pawl's.
func quote(indent string, s style, words string, width int) []line {
	bar := line{faint.of(indent + "│ ")}
	return flow(bar, bar, s, strings.Trim(words, "\n"), width, wrapWords)
}

// wrapWords wraps twice, because the first can leave an indented row too long.
func wrapWords(words string, width int) string { return wrapCode(ansi.Wrap(words, width, ""), width) }

func wrapCode(code string, width int) string { return ansi.Hardwrap(code, width, true) }

func flow(first, rest line, s style, words string, width int, wrap func(string, int) string) (lines []line) {
	words = strings.ReplaceAll(text.Visible(words), "\t", "    ")
	for row := range strings.SplitSeq(wrap(words, max(width-first.width(), 8)), "\n") {
		lines, first = append(lines, append(slices.Clip(first), s.of(row))), rest
	}
	return lines
}

// atMost keeps the first n of lines, and shows that there were more.
func atMost(lines []line, n int) []line {
	if len(lines) > n {
		lines = lines[:n]
		lines[n-1] = append(lines[n-1], faint.of(" …"))
	}
	return lines
}
