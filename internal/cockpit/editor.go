package cockpit

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"pawl/internal/text"
)

// An editor is a few lines of input. The usual text area would look for a
// clipboard program along PATH at every start of pawl.
type editor struct {
	runes []rune
	at    int
}

func (e *editor) String() string { return string(e.runes) }

func (e *editor) set(words string) {
	*e = editor{}
	e.insert(words)
}

func (e *editor) insert(words string) {
	typed := []rune(text.Visible(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(words)))
	e.runes, e.at = slices.Insert(e.runes, e.at, typed...), e.at+len(typed)
}

func (e *editor) cut(from, to int) { e.runes, e.at = slices.Delete(e.runes, from, to), from }

// back and on return how far from an index the runes are of a kind.
func (e *editor) back(i int, kind func(rune) bool) int {
	for i > 0 && kind(e.runes[i-1]) {
		i--
	}
	return i
}

func (e *editor) on(i int, kind func(rune) bool) int {
	for i < len(e.runes) && kind(e.runes[i]) {
		i++
	}
	return i
}

func inLine(r rune) bool { return r != '\n' }

func inWord(r rune) bool { return !unicode.IsSpace(r) }

func (e *editor) press(key tea.KeyPressMsg) {
	start, end := e.back(e.at, inLine), e.on(e.at, inLine)
	left, right := max(e.back(e.at, unicode.IsMark)-1, 0), e.on(min(e.at+1, len(e.runes)), unicode.IsMark)
	word := e.back(e.back(e.at, unicode.IsSpace), inWord)
	switch key.String() {
	case "alt+enter", "shift+enter", "ctrl+j":
		e.insert("\n")
	case "left", "ctrl+b":
		e.at = left
	case "right", "ctrl+f":
		e.at = right
	case "alt+left", "ctrl+left", "alt+b":
		e.at = word
	case "alt+right", "ctrl+right", "alt+f":
		e.at = e.on(e.on(e.at, unicode.IsSpace), inWord)
	case "home", "ctrl+a":
		e.at = start
	case "end", "ctrl+e":
		e.at = end
	case "up":
		above := max(start-1, 0)
		e.at = min(e.back(above, inLine)+e.at-start, above)
	case "down":
		below := min(end+1, len(e.runes))
		e.at = min(below+e.at-start, e.on(below, inLine))
	case "backspace", "ctrl+h":
		e.cut(left, e.at)
	case "delete", "ctrl+d":
		e.cut(e.at, right)
	case "ctrl+w", "alt+backspace":
		e.cut(word, e.at)
	case "ctrl+u":
		e.cut(start, e.at)
	case "ctrl+k":
		e.cut(e.at, end)
	default:
		e.insert(key.Text)
	}
}

// layout returns up to so many rows around the cursor, and its place among them.
func (e *editor) layout(width, most int) (rows []string, x, y int) {
	start, column := 0, 0
	for i := 0; i <= len(e.runes); i++ {
		r, columns := '\n', 1
		if i < len(e.runes) {
			r = e.runes[i]
		}
		if r == '\t' || r >= utf8.RuneSelf {
			columns = ansi.StringWidth(shown(string(r)))
		}
		if column+columns > width {
			rows, start, column = append(rows, string(e.runes[start:i])), i, 0
		}
		if i == e.at {
			x, y = column, len(rows)
		}
		if column += columns; r == '\n' {
			rows, start, column = append(rows, string(e.runes[start:i])), i+1, 0
		}
	}
	first := max(y-most+1, 0)
	return rows[first:min(first+most, len(rows))], x, y - first
}
