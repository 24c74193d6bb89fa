package text

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UTF8 returns a saved file without its byte order mark, and converted if that
// mark is UTF-16's. Any other bytes stay as they are, valid or not.
func UTF8(saved []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), saved) // Bad UTF-16 becomes U+FFFD, and is no error.
	return decoded
}
