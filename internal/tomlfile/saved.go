package tomlfile

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"pawl/internal/event"
	"pawl/internal/text"
)

// Text returns a file that a person saved as UTF-8 with LF, and without a
// byte-order mark. It takes UTF-16 that has such a mark. name appears in errors.
func Text(name string, source []byte) ([]byte, error) {
	if len(source) > MaxSize {
		return nil, &event.UsageError{File: name, Cause: "the file is larger than 1 MB"}
	}
	if source = text.UTF8(source); bytes.IndexByte(source, 0) >= 0 {
		return nil, &event.UsageError{File: name, Cause: "the file has NUL bytes, as UTF-32 has, or UTF-16 without a byte-order mark; save it as UTF-8"}
	}
	source, number := bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")), 0
	for line := range bytes.Lines(source) {
		if number++; !utf8.Valid(line) {
			return nil, &event.UsageError{File: name, Line: number, Cause: "this line is in an encoding such as Latin-1; save the file as UTF-8"}
		}
	}
	return source, nil
}

// Lookalike explains the character that rest starts with, where a parser has
// stopped, if it is one that a person cannot see or tell from the right one.
func Lookalike(rest []byte) (cause string, ok bool) {
	switch r, _ := utf8.DecodeRune(rest); {
	case r == '\r':
		return "a line ends in CR alone; save the file with LF or CRLF", true
	case r < utf8.RuneSelf:
		return "", false
	case unicode.IsSpace(r):
		return fmt.Sprintf("there is a no-break or other special space (%U); type a plain one", r), true
	case unicode.Is(unicode.Cf, r):
		return fmt.Sprintf("there is an invisible character (%U); delete it", r), true
	case unicode.Is(unicode.Quotation_Mark, r):
		return fmt.Sprintf(`there is a typographic quote (%c); type a straight one (")`, r), true
	}
	return "", false
}

// Unpadded refuses a path with a stray space, which would quietly name another file.
func Unpadded(path string) error {
	if strings.TrimSpace(path) != path {
		return fmt.Errorf("%.70q starts or ends with a space; delete it", path)
	}
	return nil
}
