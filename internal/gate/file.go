package gate

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"pawl/internal/gate/internal/cage"
	"pawl/internal/tree"
)

// Export writes a file that the user named, which may be a device or a link.
func Export(path string, content []byte) error { return os.WriteFile(path, content, 0o666) }

// Rewrite replaces another program's settings file, all or nothing. The file keeps
// its mode, and a link to it stays one. A new file gets mode.
func Rewrite(path string, mode fs.FileMode, content []byte) error {
	if info, err := os.Stat(path); err == nil {
		path, mode = resolve(path), info.Mode().Perm()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return Publish(filepath.Dir(path), func(f Folder) error { return f.Put(tree.Path(filepath.Base(path)), mode, content) })
}

// Rename gives a file of the user's another name, in place of whatever had it.
func Rename(from, to string) error { return os.Rename(from, to) }

// Unlink removes a file, or a folder that is empty.
func Unlink(path string) error { return os.Remove(path) }

// TempDir makes a folder for the caller to Discard.
func TempDir(pattern string) (string, error) { return os.MkdirTemp("", pattern) }

// Discard removes a file or folder that pawl itself made.
func Discard(path string) error { return os.RemoveAll(path) }

// Purge is Discard for a folder in which a role may have made others read-only.
func Purge(dir string) error { return cage.Sweep(dir) }
