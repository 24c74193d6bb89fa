package gate

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"pawl/internal/tree"
)

// GitOutside returns the git of the repository around dir, for use outside any run.
func GitOutside(environ []string, dir string) Git {
	return (&Gate{Authority: Authority{Workspace: dir, Environ: environ}}).Git(dir)
}

// Self returns the absolute path by which this program was started. Links are
// kept, since an upgrade may move what they lead to.
func Self() (string, error) {
	path, err := exec.LookPath(os.Args[0])
	if err != nil {
		return os.Executable()
	}
	return filepath.Abs(path)
}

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
