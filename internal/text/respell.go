package text

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Respell finds name in a folder's listing: its exact bytes, or else the only
// name that reads the same but has its accents composed otherwise, other kinds
// of space, or invalid bytes where name has U+FFFD.
func Respell(name string, names []string) (string, bool) {
	if slices.Contains(names, name) {
		return name, true
	}
	var alike []string
	wanted := reading(name)
	for _, candidate := range names {
		if reading(candidate) == wanted {
			alike = append(alike, candidate)
		}
	}
	if len(alike) != 1 {
		return "", false
	}
	return alike[0], true
}

func reading(name string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, name))
}
