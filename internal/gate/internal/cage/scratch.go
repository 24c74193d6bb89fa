package cage

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// claim makes sure that a folder exists and holds nothing that Sweep would lose.
func claim(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(folder)
	if len(entries) > 0 {
		return fmt.Errorf("%s must be empty: %w", folder, fs.ErrExist)
	}
	return err
}

// Sweep removes a Spec.Scratch or Spec.Seed that no cage uses any more,
// whatever modes the folders in it have.
func Sweep(scratch string) error {
	if os.RemoveAll(scratch) == nil {
		return nil
	}
	// What stays in the way, the second RemoveAll reports.
	_ = filepath.WalkDir(scratch, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(scratch)
}
