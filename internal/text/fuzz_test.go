package text

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// Whatever the endings of lines, two edits do in either order what plain
// replacement does to the file read with LF, and keep all the bytes around them.
func FuzzEdits(f *testing.F) {
	f.Add("a\r\nb\nc\r\nd", "a\nb", "x\ny\nz", "d", "e\r\nf")
	f.Add(bom+"one\r\ntwo\r\n", "one\r\n", "", "two", "2\n")
	f.Add("abc", "ab", "x", "bc", "y")
	f.Fuzz(func(t *testing.T, file, old1, new1, old2, new2 string) {
		edits := []Edit{{old1, new1}, {old2, new2}}
		got, err := Apply([]byte(file), edits)
		swapped, swappedErr := Apply([]byte(file), []Edit{edits[1], edits[0]})
		if (err == nil) != (swappedErr == nil) || !slices.Equal(got, swapped) {
			t.Fatalf("got %q, %v; in the other order %q, %v", got, err, swapped, swappedErr)
		}
		if err != nil || strings.Contains(old1+" "+new1+" "+old2+" "+new2, bom) {
			return
		}
		body, marked := strings.CutPrefix(file, bom)
		if marked && !strings.HasPrefix(string(got), bom) {
			t.Errorf("got %q, without the mark", got)
		}
		got = got[len(file)-len(body):]
		plain := withLF(body)
		at := func(e Edit) int { return strings.Index(plain, withLF(e.Old)) }
		slices.SortFunc(edits, func(a, b Edit) int { return at(b) - at(a) })
		want := plain
		for _, e := range edits {
			if at(e) != strings.LastIndex(plain, withLF(e.Old)) {
				t.Fatalf("%q is ambiguous, and was replaced", e.Old)
			}
			want = want[:at(e)] + withLF(e.New) + want[at(e)+len(withLF(e.Old)):]
		}
		if strings.ReplaceAll(string(got), "\r", "") != strings.ReplaceAll(want, "\r", "") {
			t.Errorf("got %q, want %q apart from the endings of lines", got, want)
		}
		lines := slices.Collect(strings.Lines(body))
		before, after := lineAt(plain, at(edits[1]))-1, lineAt(plain, at(edits[0])+len(withLF(edits[0].Old)))
		if head, tail := strings.Join(lines[:before], ""), strings.Join(lines[min(after, len(lines)):], ""); !strings.HasPrefix(string(got), head) || !strings.HasSuffix(string(got), tail) {
			t.Errorf("got %q, which has lost %q or %q", got, head, tail)
		}
	})
}

// What is shown of any text is UTF-8 without a control, stays as it is when it is
// shown again, and keeps to the room that it was given.
func FuzzShown(f *testing.F) {
	f.Add(bom+"a\x1b[31mb\rc\b\x1b]0;title\a\r\n\u202e世界\xff\x1b", uint8(5))
	f.Fuzz(func(t *testing.T, s string, room uint8) {
		for _, shown := range []string{Plain(s), Visible(s), Line(s, int(room)), Cell(s)} {
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, hidden) || Plain(shown) != shown || Visible(shown) != shown {
				t.Errorf("%q is not inert", shown)
			}
		}
		if got := strings.Count(Plain(s), "\n"); got != strings.Count(s, "\n") {
			t.Errorf("%q has %d line ends", Plain(s), got)
		}
		if got := Clip(Plain(s), int(room)); len(got) > int(room) || !utf8.ValidString(got) {
			t.Errorf("%q was clipped to %d bytes", got, room)
		}
	})
}
