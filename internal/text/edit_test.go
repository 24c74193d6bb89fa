package text

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestApplyChangesOnlyWhatIsAsked(t *testing.T) {
	for _, c := range []struct {
		name, file string
		edits      []Edit
		want       string
	}{
		{"CRLF", "a\r\nb\r\n", []Edit{{"b", "c\nd"}}, "a\r\nc\r\nd\r\n"},
		{"CRLF across lines", "a\r\nb\r\nc\r\n", []Edit{{"\nb\n", "\n"}}, "a\r\nc\r\n"},
		{"CRLF, last line open", "a\r\nb", []Edit{{"b", "b\nc"}}, "a\r\nb\r\nc"},
		{"CRLF sent for LF", "a\nb\n", []Edit{{"a\r\nb", "c\r\nd"}}, "c\nd\n"},
		{"mixed, by line", "a\nb\r\nc\n", []Edit{{"b", "b\nB"}, {"c", "c\nC"}}, "a\nb\r\nB\r\nc\nC\n"},
		{"mixed, all changed", "a\nb\r\nc\n", []Edit{{"a\nb\nc\n", "A\nB\nC\n"}}, "A\nB\r\nC\n"},
		{"mixed, shifted", "a\nb\r\nc\n", []Edit{{"a\nb\nc\n", "x\ny\nb\nz\n"}}, "x\ny\r\nb\r\nz\n"},
		{"mixed, twins", "a\n\r\nb\n\nc", []Edit{{"a\n\nb\n\nc", "x\n\nc"}}, "x\n\nc"},
		{"BOM", bom + "x=1\n", []Edit{{"x=1", "x=2"}}, bom + "x=2\n"},
		{"BOM in old", bom + "x=1\n", []Edit{{bom + "x=1", "x=2"}}, bom + "x=2\n"},
		{"BOM in new", bom + "x=1\n", []Edit{{"x=1", bom + "x=2"}}, bom + "x=2\n"},
		{"tabs", "all:\n\tcc a.c\n", []Edit{{"cc a.c", "cc b.c"}}, "all:\n\tcc b.c\n"},
		{"no final newline", "a\nb", []Edit{{"a", "c"}}, "c\nb"},
		{"blank tail", "a\nb\n\n", []Edit{{"a", "c"}}, "c\nb\n\n"},
		{"Latin-1", "caf\xe9 = 1\r\x00\n", []Edit{{"1", "2"}}, "caf\xe9 = 2\r\x00\n"},
		{"swap", "ab", []Edit{{"b", "a"}, {"a", "b"}}, "ba"},
		{"everything", "a\n", []Edit{{"a\n", ""}}, ""},
	} {
		if got, err := Apply([]byte(c.file), c.edits); err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

const source = `import math

def area(radius):
    return math.pi * radius ** 2

def price(amount, rate):
    total = amount * rate
    return round(total, 2)
`

func TestApplySaysWhatToSendInstead(t *testing.T) {
	long := strings.Repeat("var x=1;", 5000)
	for _, c := range []struct {
		name, file string
		edits      []Edit
		want       []string
	}{
		{"none", "a", nil, []string{"at least one"}},
		{"too many", "a", make([]Edit, maxEdits+1), []string{"at most 500"}},
		{"empty old", "", []Edit{{"", "a"}}, []string{"old is empty"}},
		{"no change", "a", []Edit{{"a", "a"}}, []string{"nothing would change"}},
		{"UTF-16", "\xff\xfea\x00", []Edit{{"a", "bc"}}, []string{"UTF-16"}},
		{"twice", source, []Edit{{"return", "yield"}}, []string{"matches 2 times, at lines 4, 8;"}},
		{"twice, overlapping", "aaa", []Edit{{"aa", "b"}}, []string{"matches 2 times"}},
		{"twice, by ending", "a\nb a\r\nb", []Edit{{"a\nb", "c"}}, []string{"matches 2 times"}},
		{"often", strings.Repeat("a\n", 99), []Edit{{"a", "b"}}, []string{"more than 10 times", "9, 10, …;"}},
		{"overlap", source, []Edit{{"rate):", ""}, {"amount, r", ""}}, []string{"edits 2 and 1 overlap at line 6"}},
		{"chained", "a", []Edit{{"a", "b"}, {"b", "c"}, {"", ""}}, []string{"edit 2: old is not in", "edit 3: old is empty", "No edit was made"}},
		{"spaces for a tab", "all:\n\tcc -o a a.c\n", []Edit{{"    cc -o a a.c", "x"}}, []string{"Line 2 is indented with 1 tab, but old with 4 spaces", "\n2|\tcc -o a a.c\n"}},
		{"trailing space", "if ready: \n  go()\n", []Edit{{"if ready:\n  go()", "x"}}, []string{`Line 1 differs in white space: it has "if ready: " where old has "if ready:"`}},
		{"odd space", "total\u00a0= 1\n", []Edit{{"total = 1", "x"}}, []string{`has "total\u00a0= 1"`}},
		{"misremembered", source, []Edit{{"rate):\n    total = amount * rate\n    return round(total)", "?"}}, []string{`Line 8 has "    return round(total, 2)" where`, "\n6|def price"}},
		{"line left out", source, []Edit{{"def price(amount, rate):\n    return round(total, 2)", "?"}}, []string{"7|    total = amount * rate\n"}},
		{"line numbers", source, []Edit{{"3|def area(radius):", "?"}}, []string{"Line 3 has", "without line numbers"}},
		{"final newline", "a\nlast", []Edit{{"last\n", "x\n"}}, []string{"only in the line breaks", "2|last\n"}},
		{"past the end", "first\nlast\n", []Edit{{"first\nlast\nmore", "x"}}, []string{"The file ends before old does"}},
		{"made already", source, []Edit{{"round(total)", "round(total, 2)"}}, []string{"at line 8, so this edit may have been made already"}},
		{"not UTF-8", "name = caf\xe9\n", []Edit{{"name = caf\ufffd", "x"}}, []string{`caf\xe9`, "cannot be matched"}},
		{"nothing near", source, []Edit{{"SELECT 1 FROM jobs", "?"}}, []string{"read the file again"}},
		{"long line", long + "var y=2;" + long, []Edit{{long + "var y=3;", "?"}}, []string{"var y=2;", "var y=3;"}},
		{"part of a long line", long + "launch(rocket,2);" + long, []Edit{{"launch(rocket,3);", "?"}}, []string{"launch(rocket,2);"}},
		{"escape codes", "say \x1b[31m red\n", []Edit{{"say  red", "?"}}, []string{"1|say <U+001B>[31m red"}},
	} {
		got, err := Apply([]byte(c.file), c.edits)
		if got != nil || err == nil {
			t.Errorf("%s: got %q, %v", c.name, got, err)
			continue
		}
		for _, want := range c.want {
			if said := err.Error(); !strings.Contains(said, want) || len(said) > 2000 || said != Visible(said) {
				t.Errorf("%s: want a short, safe %q in:\n%.2000s", c.name, want, said)
			}
		}
	}
}

// The file is built from pieces, so the result is known without a search.
func TestApplyEqualsSplicing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		eol := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "eol")
		saved := strings.NewReplacer("\n", eol).Replace
		typed := joined("a", " ", "\t", "\n", "é")
		file := rapid.SampledFrom([]string{"", bom}).Draw(t, "mark") + eol
		want := file
		var edits []Edit
		for i := range rapid.IntRange(1, 5).Draw(t, "edits") {
			edit := Edit{fmt.Sprintf("<%d%s>", i, typed.Draw(t, "old")), typed.Draw(t, "new")}
			kept := saved(joined("a", "\n", "\xe9", "\x00", "\ra", bom).Draw(t, "kept"))
			file, want, edits = file+saved(edit.Old)+kept, want+saved(edit.New)+kept, append(edits, edit)
		}
		content := []byte(file)
		got, err := Apply(content, rapid.Permutation(edits).Draw(t, "order"))
		if err != nil || string(got) != want || string(content) != file {
			t.Fatalf("%q: got %q, %v; want %q", file, got, err, want)
		}
	})
}

func TestApplyKeepsMixedEndings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var before, after []string
		for i := range rapid.IntRange(1, 8).Draw(t, "lines") {
			line := fmt.Sprint("line ", i, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "eol"))
			if before = append(before, line); rapid.Bool().Draw(t, "insert") {
				after = append(after, "new\n")
			}
			if rapid.Bool().Draw(t, "keep") {
				after = append(after, line)
			}
		}
		after = append(after, "new\n")
		file := strings.Join(before, "")
		got, err := Apply([]byte(file), []Edit{{withLF(file), withLF(strings.Join(after, ""))}})
		if got := strings.ReplaceAll(string(got), "new\r\n", "new\n"); err != nil || !slices.Equal(slices.Collect(strings.Lines(got)), after) {
			t.Fatalf("%q: got %q, %v; want %q", file, got, err, after)
		}
	})
}

func FuzzApply(f *testing.F) {
	f.Add("a\r\r\nb\n", "\r\nb", "c\n")
	f.Add("\tfirst line\nsecond", "\n  first line\n\nsecond\n", "")
	f.Add("", " ", "")
	f.Fuzz(func(t *testing.T, file, from, to string) {
		got, err := Apply([]byte(file), []Edit{{from, to}})
		if err != nil || strings.ContainsAny(file+from+to, "\r"+bom) {
			return
		}
		if strings.Count(file, from) != 1 || string(got) != strings.Replace(file, from, to, 1) {
			t.Errorf("got %q", got)
		}
	})
}

// Bytes per second should not fall as the file and the edit grow together.
func BenchmarkApply(b *testing.B) {
	for _, lines := range []int{10_000, 1_000_000} {
		same := strings.Repeat("x = x + 1\n", lines)
		file := []byte(strings.ReplaceAll(same+"end\n", "\n", "\r\n"))
		for name, last := range map[string]string{"hit": "end", "miss": "stop"} {
			b.Run(fmt.Sprint(name, "/", lines), func(b *testing.B) {
				b.SetBytes(int64(len(file)))
				for b.Loop() {
					if _, err := Apply(file, []Edit{{same[len(same)/2:] + last, "y\n"}}); (err == nil) != (name == "hit") {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
