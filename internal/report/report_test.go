package report

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

func TestDifferingKeepsCharactersWhole(t *testing.T) {
	for _, c := range [][3]string{
		{"f(a + 5) / 10", "f(a) / 10", " + 5"}, {"f(a) / 10", "f(a + 5) / 10", ""}, {"x = é;", "x = è;", "é"}, {"x半", "x午", "半"}, {"abc", "xyz", ""}, {"abc", "", ""},
	} {
		if from, to := differing(c[0], c[1]); c[0][from:to] != c[2] {
			t.Errorf("%q against %q: %q, want %q", c[0], c[1], c[0][from:to], c[2])
		}
	}
}

func TestProseDisarmsWhatAForgeActsOn(t *testing.T) {
	for words, want := range map[string]string{
		"plain snake_case words": "plain snake_case words",
		"Closes #12 and GH-3":    "Closes `#12` and `GH-3`",
		"cc @someone\n# title":   "cc `@someone` # title",
		"``@a`` $x$ :tada:":      "``` ``@a`` ``` `$x$` `:tada:`",
		"![x](y) <b>":            `!\[x](y) \<b>`,
	} {
		if got := prose(words); got != want {
			t.Errorf("%q: %s, want %s", words, got, want)
		}
	}
}

func FuzzWordsStayInTheirCellAsText(f *testing.F) {
	f.Add("a|b \\| `c` <b> [x](y) @me www.example.org *d* _e_ ~f~ \\")
	f.Add("@a\\ ` x")
	forge := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	tag := regexp.MustCompile(`<[^>]*>`)
	f.Fuzz(func(t *testing.T, words string) {
		var page bytes.Buffer
		if err := forge.Convert([]byte("| a | b | c |\n|-|-|-|\n"+row(prose(words), code(words), "END")), &page); err != nil {
			t.Fatal(err)
		}
		_, body, _ := strings.Cut(page.String(), "<tr>\n<td>")
		tags := strings.ReplaceAll(strings.Join(tag.FindAllString(body, -1), ""), "<code></code>", "")
		if tags != "</td><td></td><td></td></tr></tbody></table>" || !strings.Contains(body, "</code></td>\n<td>END</td>") {
			t.Errorf("%s\nbecomes %s", row(prose(words), code(words)), body)
		}
	})
}
