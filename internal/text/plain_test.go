package text

import (
	"flag"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// TestMain seeds the property tests; -rapid.seed=0 draws other cases.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

// joined draws strings made of the given pieces.
func joined(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(drawn []string) string { return strings.Join(drawn, "") })
}

func untrusted() *rapid.Generator[string] {
	return joined("a", "m", "1;", " ", "\n", "\r", "\t", "\b", "\a", "\x00", "\x1b", "[", "]", "P", "\\", "`", "|",
		"\u009b", "\u202e", bom, "\U000e0041", "é", "界", "\xe2", "\x80", "\xae", "\xff")
}

func TestPlain(t *testing.T) {
	for _, c := range []struct{ name, in, want string }{
		{"colour", "\x1b[1;31mFAIL\x1b[0m x", "FAIL x"},
		{"private mode", "\x1b[?1049ha\x1b[2 q", "a"},
		{"clipboard", "a\x1b]52;c;ZGVjb3k=\ab", "ab"},
		{"link", "\x1b]8;;file:///a\x1b\\name\x1b]8;;\x1b\\", "name"},
		{"device string", "a\x1bP+q544e\x1b\\b", "ab"},
		{"short sequences", "\x1b(Ba\x1bcb\x1b7", "ab"},
		{"open string", "\x1b]0;title\nFAIL\a", "0;title\nFAIL<U+0007>"},
		{"open sequence", "a\x1b[1\nb\x1b", "a\nb"},
		{"C1", "\u009b31m", "<U+009B>31m"},
		{"CRLF", bom + "a\r\nb\r\r\n", "a\nb\n"},
		{"progress", "go\n 10%\r\x1b[K 50%\r100%\r\nend\r", "go\n100%\nend"},
		{"spinner", "a\n\bwait |\b/\b界\bok", "a\nwait ok"},
		{"controls", "a\x00\x7f\tb", "a<U+0000><U+007F>\tb"},
		{"bidi", "a\u202eb\u2066", "a<U+202E>b<U+2066>"},
		{"invisible", "a\U000e0041\u200b\U000e0100\u2028" + bom, "a<U+E0041><U+200B><U+E0100><U+2028><U+FEFF>"},
		{"not UTF-8", "caf\xe9 \x9b", "caf\ufffd \ufffd"},
		{"scripts", "שלום می\u200cروم 👩\u200d💻 ❤\ufe0f", "שלום می\u200cروم 👩\u200d💻 ❤\ufe0f"},
	} {
		if got := Plain(c.in); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestVisibleHidesNoCode(t *testing.T) {
	got := Visible(bom + "wipe()\r# fine\r\n\x1b]0;wipe()\ax\b")
	if want := "wipe()<U+000D># fine\n<U+001B>]0;wipe()<U+0007>x<U+0008>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestShownTextControlsNothing(t *testing.T) {
	controls := func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf) }
	rapid.Check(t, func(t *rapid.T) {
		in := untrusted().Draw(t, "in")
		for _, show := range []func(string) string{Plain, Visible} {
			got := show(in)
			if !utf8.ValidString(got) || strings.ContainsFunc(got, controls) || show(got) != got {
				t.Fatalf("got %q", got)
			}
			if strings.Count(got, "\n") != strings.Count(in, "\n") {
				t.Fatalf("%q has other line numbers", got)
			}
		}
	})
}

func TestCleanTextIsNotCopied(t *testing.T) {
	clean := strings.Repeat("ok\tpawl/é 界\n", 100)
	if n := testing.AllocsPerRun(5, func() { clean = Visible(Plain(clean)) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
