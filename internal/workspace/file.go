package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"pawl/internal/gate"
	"pawl/internal/tree"
)

// errUncopyable means that a file is too large, or a device, pipe or socket.
var errUncopyable = errors.New("no copy of the file can be made")

// A file is an entry with its content.
type file struct {
	tree.Entry
	content []byte
}

// openContent opens the content of a file or link. What it yields must be checked
// against a hash: a role may have put anything at path.
func openContent(root string, path tree.Path, mode fs.FileMode) (io.ReadCloser, error) {
	if mode&fs.ModeSymlink != 0 {
		target, err := os.Readlink(filepath.Join(root, string(path)))
		return io.NopCloser(strings.NewReader(target)), err
	}
	return os.OpenFile(filepath.Join(root, string(path)), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// fileAbove returns the file or link that stands where path needs a folder, if any.
func fileAbove(root string, path tree.Path) (found tree.Path) {
	for above := path.Dir(); above != "."; above = above.Dir() {
		if info, err := os.Lstat(filepath.Join(root, string(above))); err == nil && !info.IsDir() {
			found = above
		}
	}
	return found
}

// readFile returns what is at path, as the camera would describe it.
func readFile(root string, path tree.Path, maxSize int64) (file, error) {
	if fileAbove(root, path) != "" {
		return file{}, nil // What lies behind a link is not at this path.
	}
	info, err := os.Lstat(filepath.Join(root, string(path)))
	if errors.Is(err, fs.ErrNotExist) {
		return file{}, nil
	} else if err != nil {
		return file{}, err
	}
	mode := info.Mode() & (fs.ModeType | fs.ModePerm)
	if mode.IsDir() {
		return file{Entry: tree.Entry{Mode: mode}}, nil
	}
	if info.Size() > maxSize || mode.Type()&^fs.ModeSymlink != 0 {
		return file{}, errUncopyable
	}
	content, err := readAll(root, path, mode, info.Size())
	return file{tree.Of(mode, content), content}, err
}

// readAll reads up to size bytes of a file or link.
func readAll(root string, path tree.Path, mode fs.FileMode, size int64) ([]byte, error) {
	opened, err := openContent(root, path, mode)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	content := make([]byte, size)
	n, err := io.ReadFull(opened, content)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return content[:n], err
}

// put makes path in f what e describes.
func (h *History) put(f gate.Folder, path tree.Path, e tree.Entry) error {
	content, err := h.Content(path, e)
	if err != nil {
		return err
	}
	return file{e, content}.put(f, path)
}

// put makes path this file, or nothing, also in a folder that is read-only.
func (f file) put(in gate.Folder, path tree.Path) (err error) {
	dir := path.Dir()
	if info, statErr := fs.Lstat(in.FS(), string(dir)); statErr == nil && info.IsDir() && info.Mode()&0o700 != 0o700 {
		if err := in.Put(dir, info.Mode()|0o700, nil); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, in.Put(dir, info.Mode(), nil)) }()
	}
	if !f.Exists() {
		return in.Remove(path)
	}
	return in.Put(path, f.Mode, f.content)
}
