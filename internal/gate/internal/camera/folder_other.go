//go:build !unix

package camera

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// A folder is an open directory, which no link can lead out of. Stat gives no
// ctime here, so every file counts as racy and each walk reads it.
type folder struct{ root *os.Root }

func openRoot(path string) (folder, error) {
	root, err := os.OpenRoot(path)
	return folder{root}, err
}

func (f folder) close() { _ = f.root.Close() }

func (f folder) enter(name string) (folder, error) {
	root, err := f.root.OpenRoot(name)
	return folder{root}, err
}

func (f folder) list() ([]string, error) {
	dir, err := f.root.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(-1)
}

func (f folder) stat(name string) (stamp, error) {
	info, err := f.root.Lstat(name)
	if err != nil {
		return stamp{}, err
	}
	s := stamp{mode: info.Mode() & (fs.ModeType | fs.ModePerm), mtime: info.ModTime().UnixNano()}
	if !info.IsDir() {
		s.size = info.Size()
	}
	return s, nil
}

func (f folder) readlink(name string, _ []byte) (string, error) { return f.root.Readlink(name) }

func (f folder) open(name string) (io.ReadCloser, error) { return f.root.Open(name) }

func vanished(err error) bool { return errors.Is(err, fs.ErrNotExist) }
