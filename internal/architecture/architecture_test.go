package architecture

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

func TestPawlKeepsTheRules(t *testing.T) {
	violations, err := Violations("../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, violation := range violations {
		t.Error(violation)
	}
}

func unpack(t *testing.T, archive *txtar.Archive) string {
	t.Helper()
	root := t.TempDir()
	files, err := txtar.FS(archive)
	if err == nil {
		err = os.CopyFS(root, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// Each line of the fixture that ends in "// want TEXT" must be reported with
// that text, and no other line at all.
func TestEveryRuleDenies(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/violations.txtar")
	if err != nil {
		t.Fatal(err)
	}
	root := unpack(t, archive)
	violations, err := Violations(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			_, want, marked := strings.Cut(line, "// want ")
			want = fmt.Sprintf("%s:%d: %s", filepath.Join(root, file.Name), i+1, want)
			if at := slices.IndexFunc(violations, func(v string) bool { return strings.HasPrefix(v, want) }); marked && at >= 0 {
				violations = slices.Delete(violations, at, at+1)
			} else if marked {
				t.Errorf("not caught: %s", want)
			}
		}
	}
	for _, violation := range violations {
		t.Errorf("wrongly caught: %s", violation)
	}
}

func TestCodeThatDoesNotCompileIsNoPass(t *testing.T) {
	root := unpack(t, txtar.Parse([]byte("-- go.mod --\nmodule pawl\n-- internal/tool/a.go --\npackage tool\nimport \"os\"\nvar _ = os.Missing\n")))
	if _, err := Violations(root); err == nil || !strings.Contains(err.Error(), "Missing") {
		t.Errorf("got %v", err)
	}
}
