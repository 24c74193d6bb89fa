package digest

import (
	"bytes"
	"fmt"
	"io/fs"
	"reflect"
	"strings"
	"testing"

	anchored "github.com/rogpeppe/go-internal/diff"

	"pawl/internal/delivery"
	"pawl/internal/text"
	"pawl/internal/tree"
)

const patch = `diff --git a/a.go b/a.go
old mode 100644
new mode 100755
--- a/a.go
+++ b/a.go
@@ -7,2 +9,2 @@
 diff --git is content here
--- so is this
+++ and this
\ No newline at end of file
`

func TestParseTellsContentFromHeaders(t *testing.T) {
	want := File{Added: 1, Removed: 1, Lines: []Line{
		{Kind: Remark, Text: "old mode 100644"}, {Kind: Remark, Text: "new mode 100755"}, {Kind: Hunk, Text: "@@ -7,2 +9,2 @@"},
		{Kind: Kept, Old: 7, New: 9, Text: "diff --git is content here"}, {Kind: Removed, Old: 8, Text: "-- so is this"},
		{Kind: Added, New: 10, Text: "++ and this"}, {Kind: Remark, Text: `\ No newline at end of file`},
	}}
	if got := parse(patch); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestFindingsGoWhereTheyPoint(t *testing.T) {
	for _, c := range []struct {
		file           string
		fresh          bool
		onLine, onFile int
	}{
		{"a.go:10", true, 1, 0}, {"./a.go:10:4", true, 1, 0}, {"a.go:10-12", true, 1, 0},
		{"a.go:10", false, 0, 1}, {"a.go:99", true, 0, 1}, {"a.go", true, 0, 1},
		{"/w/a.go:10", true, 1, 0}, {"a.go:main", true, 0, 1},
		{"a.go.orig:10", true, 0, 0}, {"b/a.go:10", true, 0, 0},
	} {
		f := parse(patch)
		if path, line := Locate(delivery.Finding{File: &c.file}, "/w", []tree.Path{"a.go"}); path == "a.go" {
			f.place([]locatedFinding{{line: line}}, c.fresh)
		}
		if len(f.Lines[5].Findings) != c.onLine || len(f.Findings) != c.onFile {
			t.Errorf("%+v: %d on the line, and %d on the file", c, len(f.Lines[5].Findings), len(f.Findings))
		}
	}
}

func diffOf(before, after string) File {
	_, hunks, _ := bytes.Cut(anchored.Diff("a", []byte(before), "b", []byte(after)), []byte("\n"))
	return parse(string(hunks))
}

func TestLinesThatDifferLookDifferent(t *testing.T) {
	for _, c := range [][3]string{
		{"a\n", "a\r\n", "-a +a<U+000D>"}, {"a\r\n", "b\r\n", "-a +b"}, {"a\r\nz", "b\r\nz", "-a +b"},
		{"caf\xe9\n", "caf\xe8\n", "-caf<0xE9> +caf<0xE8>"}, {"a\n", "\ufeffa\n", "-a +<U+FEFF>a"},
	} {
		var got []string
		for _, line := range diffOf(c[0], c[1]).Lines {
			if line.Kind == Added || line.Kind == Removed {
				got = append(got, string(line.Kind)+line.Text)
			}
		}
		if strings.Join(got, " ") != c[2] {
			t.Errorf("%q to %q: %q, want %s", c[0], c[1], got, c[2])
		}
	}
}

func FuzzEachLineOfADiffIsTheOneThatItsNumberNames(f *testing.F) {
	f.Add("a\nb\n-- c\n1\n2\n3\n4\n5\n6\n7\nz", "a\n++ b\n@@ -1 +1 @@\n1\n2\n3\n4\n5\n6\n7\n\\ y\n")
	f.Add("", "diff --git\r\n\x1b[m\xff\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		file, sides := diffOf(before, after), [2][]string{}
		for i, side := range []string{before, after} {
			for line := range strings.Lines(side) {
				sides[i] = append(sides[i], text.Visible("|"+spellInvalid(strings.TrimSuffix(line, "\n"))))
			}
		}
		if file.Added-file.Removed != len(sides[1])-len(sides[0]) {
			t.Errorf("+%d −%d, from %d lines to %d", file.Added, file.Removed, len(sides[0]), len(sides[1]))
		}
		for _, line := range file.Lines {
			for i, number := range []int{line.Old, line.New} {
				if got := "|" + line.Text; number > 0 && sides[i][number-1] != got && sides[i][number-1] != got+"<U+000D>" {
					t.Errorf("%+v is %q", line, sides[i][number-1])
				}
			}
		}
	})
}

func FuzzLocateFindsAChangedFileAndNeverLeavesTheWorkspace(f *testing.F) {
	f.Add("at 10:30.txt", uint16(7))
	f.Add("/w/../etc/passwd:1", uint16(0))
	f.Fuzz(func(t *testing.T, name string, line uint16) {
		if path, n := Locate(delivery.Finding{File: &name}, "/w", nil); path != "" && !fs.ValidPath(string(path)) || n < 0 || path == "" && n > 0 {
			t.Errorf("it is line %d of %q", n, path)
		}
		if name == "." || !fs.ValidPath(name) || len(name) >= longestPath {
			return
		}
		for _, form := range []string{"%s:%d", "/w/%s:%d-99", "./%s:%d:4"} {
			place := fmt.Sprintf(form, name, line)
			if path, n := Locate(delivery.Finding{File: &place}, "/w", []tree.Path{tree.Path(name)}); string(path) != name || n != int(line) {
				t.Errorf("%q is line %d of %q", place, n, path)
			}
		}
	})
}
