package digest

import (
	"reflect"
	"testing"

	"pawl/internal/delivery"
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
		{"a.go.orig:10", true, 0, 0}, {"b/a.go:10", true, 0, 0},
	} {
		f := parse(patch)
		f.Path = "a.go"
		f.place([]Finding{{Finding: delivery.Finding{File: &c.file}}, {}}, c.fresh)
		if len(f.Lines[5].Findings) != c.onLine || len(f.Findings) != c.onFile {
			t.Errorf("%+v: %d on the line, and %d on the file", c, len(f.Lines[5].Findings), len(f.Findings))
		}
	}
}
