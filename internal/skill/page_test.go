package skill

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"pawl/internal/text"
)

const sample = "---\nname: release\ndescription: Use when: café opens\n---\nTag it.\n\n---\nTwice.\n"

func TestSkillsAreReadAsPeopleSaveThem(t *testing.T) {
	valid := strings.Replace(sample, "Use when: café opens", ">\n  Use when:\n  café opens", 1)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(valid)
	want := Skill{Name: "release", Description: "Use when: café opens", Body: "Tag it.\n\n---\nTwice."}
	for _, saved := range []string{
		valid, wide, sample,
		"\ufeff\n" + strings.ReplaceAll(valid, "\n", "\r\n"),
		strings.ReplaceAll(valid, "\n", "\r"),
		strings.Replace(valid, "\n", " \t\n", 6),
		strings.Replace(valid, " ", "\u00a0", 2),
		strings.Replace(sample, "café ", "café\n  ", 1),
		strings.Replace(valid, "name: release", "name: 'release' # ours\nargument-hint: [a] [b]", 1),
	} {
		if got := parse("folder", []byte(saved)); got != want {
			t.Errorf("got %q from %q", got, saved)
		}
	}
}

func TestASkillWithoutANameHasThatOfItsFolder(t *testing.T) {
	for page, body := range map[string]string{
		"Tag it.":                           "Tag it.",
		"---\n---\nTag it.":                 "Tag it.",
		"---\nname: ' '\n---\nTag it.":      "Tag it.",
		"---\nBetween rules.\n---\nTag it.": "---\nBetween rules.\n---\nTag it.",
		"---\nname: a\n-----\nTag it.":      "---\nname: a\n-----\nTag it.",
	} {
		if got := parse("folder", []byte(page)); got != (Skill{Name: "folder", Body: body}) {
			t.Errorf("got %q from %q", got, page)
		}
	}
}

// Any page gives a named skill that is safe to show, whatever its lines end in.
// Any description that is written as YAML comes back, and leaves the body whole.
func FuzzPage(f *testing.F) {
	f.Add(sample, "a\n---\n\"b\": c")
	f.Add("---\nname: \"\\e[2J\"\ndescription: [a]\n---\n\u202e", "#")
	f.Fuzz(func(t *testing.T, page, description string) {
		s := parse("folder", []byte(page))
		if all := "." + s.Name + s.Description + s.Body; s.Name == "" || text.Visible(all) != all || strings.Contains(s.Name+s.Description, "\n") {
			t.Errorf("%q is not safe to list", s)
		}
		if !utf8.ValidString(page+" "+description) || strings.Contains(page, "\r") {
			return
		}
		if got := parse("folder", []byte(strings.ReplaceAll(page, "\n", "\r\n"))); got != s {
			t.Errorf("got %q with CRLF, and %q with LF", got, s)
		}
		want := Skill{Name: "a", Description: text.Line(description, maxDescription), Body: strings.TrimSpace(text.Visible("." + page))}
		if got := parse("folder", fmt.Appendf(nil, "---\nname: a\ndescription: %+q\n---\n.%s", description, page)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
