package journal

import (
	"os"
	"path/filepath"
	"testing"
)

// Narration and retried mail ring with no new ID.
func TestEveryRingChangesWhatAPollSees(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "locks"), 0o700); err != nil {
		t.Fatal(err)
	}
	b, err := openBell(dir, ".bell")
	if err != nil {
		t.Fatal(err)
	}
	defer b.file.Close()
	b.ring(7)
	heard := b.peal()
	b.ring(7)
	if b.peal() == heard || b.last() != 7 {
		t.Errorf("a second ring left %v after %v, with the ID %d", b.peal(), heard, b.last())
	}
}
