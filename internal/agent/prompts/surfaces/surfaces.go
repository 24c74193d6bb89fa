// Package surfaces tells roles how each surface of a product is shown to work.
// Every surface that a brief can name has a reference here.
package surfaces

import (
	"embed"
	"strings"

	"pawl/internal/brief"
)

//go:embed *.md
var references embed.FS

// References returns those of b's surfaces as Markdown, or nothing if it names none.
func References(b brief.Brief) string {
	var texts []string
	for _, surface := range b.Surfaces {
		text, _ := references.ReadFile(string(surface) + ".md") // A test holds that each has one.
		texts = append(texts, string(text))
	}
	return strings.Join(texts, "\n")
}
