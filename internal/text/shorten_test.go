package text

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestLine(t *testing.T) {
	for _, c := range []struct {
		in      string
		columns int
		want    string
	}{
		{" go  test\n\t./...\n", 13, "go test ./..."},
		{"\x1b[31mabcdef", 5, "abcd…"},
		{"世界世界", 8, "世界世界"},
		{"世界世界", 6, "世界…"},
		{"e\u0301e\u0301", 2, "e\u0301e\u0301"},
		{"e\u0301e\u0301e", 2, "e\u0301…"},
		{"🎉🎉", 3, "🎉…"},
		{"❤\ufe0f❤\ufe0f", 3, "❤\ufe0f…"},
		{"ab", 1, "…"},
		{"ab", 0, ""},
	} {
		if got := Line(c.in, c.columns); got != c.want {
			t.Errorf("%q in %d: got %q, want %q", c.in, c.columns, got, c.want)
		}
	}
}

func TestClipCutsAtLineEnds(t *testing.T) {
	var log strings.Builder
	for i := range 100 {
		fmt.Fprintf(&log, "line %02d\n", i)
	}
	want := "line 00\nline 01\n[… 95 lines, 760 bytes dropped …]\nline 97\nline 98\nline 99\n"
	if got := Clip(log.String(), 85); got != want {
		t.Errorf("got %q", got)
	}
	want = "a\nxxxxxxxx\n[… 84 bytes dropped …]\nxxxxxxxx\nb"
	if got := Clip("a\n"+strings.Repeat("x", 100)+"\nb", 58); got != want {
		t.Errorf("one long line gives %q", got)
	}
}

func TestClipAccountsForEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := strings.Repeat(joined("a", "界", "🎉", "\n").Draw(t, "piece"), 20)
		limit := rapid.IntRange(0, 300).Draw(t, "limit")
		got := Clip(in, limit)
		if len(got) > limit || !utf8.ValidString(got) || (got == in) != (len(in) <= limit) {
			t.Fatalf("got %q", got)
		}
		head, rest, noted := strings.Cut(got, "[…")
		if !noted {
			if got != in && limit > 50 || !strings.HasPrefix(in, got) {
				t.Fatalf("%q does not say what was dropped", got)
			}
			return
		}
		note, tail, _ := strings.Cut(rest, "…]\n")
		accounts := func(head string) bool {
			return strings.HasPrefix(in, head) && strings.Contains(note, fmt.Sprintf(" %d bytes ", len(in)-len(head)-len(tail)))
		}
		if !strings.HasSuffix(in, tail) || !accounts(head) && !accounts(strings.TrimSuffix(head, "\n")) {
			t.Fatalf("got %q", got)
		}
	})
}
