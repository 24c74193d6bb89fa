package text

import (
	"fmt"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// InertJSON returns the same JSON with an escape for each character that could
// act on a terminal. encoding/json leaves C1 and bidi controls as they are.
func InertJSON(encoded []byte) []byte {
	inert := make([]byte, 0, len(encoded))
	for _, r := range string(encoded) {
		if r < unicode.MaxASCII || unicode.IsGraphic(r) {
			inert = utf8.AppendRune(inert, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			inert = fmt.Appendf(inert, `\u%04x`, unit)
		}
	}
	return inert
}
