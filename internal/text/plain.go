// Package text makes untrusted text safe to show, and edits files on a model's
// word. It does no I/O. What is shown may be normalised; a file's bytes never
// are.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	bom    = "\ufeff"
	escape = '\x1b'
)

// Plain returns s much as a terminal would leave it on the screen, as valid
// UTF-8 that controls nothing. Escape sequences are removed, and of a line that
// carriage returns redraw, the last state is kept. Anything else that cannot be
// seen is spelled out as by [Visible].
//
// Plain suits a program's output. Source and diffs need Visible, or an author
// could hide code in what Plain removes.
func Plain(s string) string {
	if !strings.ContainsFunc(s, suspect) {
		return s
	}
	s = strings.TrimPrefix(s, bom)
	out := make([]byte, 0, len(s))
	lineStart, returned := 0, false
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == escape:
			size = sequenceLen(s)
		case r == '\r':
			returned = true
		case r == '\n':
			out = append(out, '\n')
			lineStart, returned = len(out), false
		case r == '\b':
			_, last := utf8.DecodeLastRune(out[lineStart:])
			out = out[:len(out)-last]
		case returned:
			out, returned = appendVisible(out[:lineStart], r), false
		default:
			out = appendVisible(out, r)
		}
		s = s[size:]
	}
	return string(out)
}

// Visible returns s as valid UTF-8 that controls nothing and hides nothing.
// Control characters other than newline and tab, bidi controls and invisible
// characters are spelled out, as in <U+202E>, and each invalid byte becomes
// U+FFFD. Only a leading byte order mark and the CR of a CRLF are dropped.
func Visible(s string) string {
	if !strings.ContainsFunc(s, suspect) {
		return s
	}
	out := make([]byte, 0, len(s))
	for _, r := range withLF(strings.TrimPrefix(s, bom)) {
		out = appendVisible(out, r)
	}
	return string(out)
}

func withLF(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

func suspect(r rune) bool { return r == utf8.RuneError || hidden(r) }

func hidden(r rune) bool {
	switch {
	case r < 0xa0:
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	case r == '\u200c' || r == '\u200d': // The joiners are spelling, in many scripts and in emoji.
		return false
	case r >= 0xe0000 && r <= 0xe0fff: // Tags and variation selectors can carry a whole message unseen.
		return true
	}
	return r == '\u2028' || r == '\u2029' || unicode.Is(unicode.Cf, r)
}

func appendVisible(out []byte, r rune) []byte {
	if hidden(r) {
		return fmt.Appendf(out, "<%U>", r)
	}
	return utf8.AppendRune(out, r)
}

// sequenceLen returns the length of the ECMA-48 sequence that the ESC at the
// start of s opens. One that is cut short or never closed takes no text with it.
func sequenceLen(s string) int {
	n, lowestFinal := 1, byte('0')
	switch {
	case len(s) == 1:
	case s[1] == '[':
		n, lowestFinal = 2, '@'
	case strings.IndexByte("]PX^_", s[1]) >= 0: // These open a string, which BEL or ESC \ closes.
		end := 2 + strings.IndexAny(s[2:], "\a\x1b\n")
		if s[end] == '\a' {
			return end + 1
		}
		if strings.HasPrefix(s[end:], "\x1b\\") {
			return end + 2
		}
	}
	for n < len(s) && s[n] >= ' ' && s[n] < lowestFinal {
		n++
	}
	if n < len(s) && s[n] >= lowestFinal && s[n] <= '~' {
		n++
	}
	return n
}
