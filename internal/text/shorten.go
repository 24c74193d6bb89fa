package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

const ellipsis = "…"

// Line returns s as one [Plain] line with single spaces, cut with an ellipsis
// where it would take more than the given number of columns.
func Line(s string, columns int) string {
	if columns < 1 {
		return ""
	}
	s = oneLine(s)
	used, fits := 0, 0 // s[:fits] leaves a column for the ellipsis
	for i, r := range s {
		if used < columns {
			fits = i
		}
		if used += columnsOf(r); used > columns {
			return s[:fits] + ellipsis
		}
	}
	return s
}

func oneLine(s string) string { return strings.Join(strings.Fields(Plain(s)), " ") }

// columnsOf errs on the wide side where terminals disagree.
func columnsOf(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case r == '\ufe0f': // It turns the narrow symbol before it into a wide emoji.
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// Clip returns s in at most limit bytes: its head and its tail, cut at line ends
// where one is near, around a line that says how much was dropped. A limit too
// small for that line gets the head alone.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	room := limit - len("\n") - len(dropped(s))
	if room < 0 {
		return headOf(s, max(limit, 0))
	}
	head := headOf(s, room/2)
	if end := strings.LastIndexByte(head, '\n') + 1; end > len(head)/2 {
		head = head[:end]
	}
	tail := tailOf(s, room-len(head))
	if start := strings.IndexByte(tail, '\n') + 1; start <= len(tail)/2 {
		tail = tail[start:]
	}
	return endLine(head) + dropped(s[len(head):len(s)-len(tail)]) + tail
}

func dropped(middle string) string {
	amount := Count(len(middle), "byte")
	if lines := strings.Count(middle, "\n"); lines > 0 {
		amount = Count(lines, "line") + ", " + amount
	}
	return fmt.Sprintf("[… %s dropped …]\n", amount)
}

// headOf returns at most the first n bytes of s, and parts no character.
func headOf(s string, n int) string {
	if n >= len(s) {
		return s
	}
	for back := 1; back < utf8.UTFMax && n > 0 && !utf8.RuneStart(s[n]); back++ {
		n--
	}
	return s[:n]
}

// tailOf returns at most the last n bytes of s, and parts no character.
func tailOf(s string, n int) string {
	s = s[max(len(s)-n, 0):]
	for skipped := 1; skipped < utf8.UTFMax && s != "" && !utf8.RuneStart(s[0]); skipped++ {
		s = s[1:]
	}
	return s
}

func endLine(s string) string {
	if s == "" || strings.HasSuffix(s, "\n") {
		return s
	}
	return s + "\n"
}
