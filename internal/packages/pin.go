package packages

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"

	"pawl/internal/tree"
)

// A folder is read whole before each start, which bounds its size.
const (
	maxFiles = 2000
	maxBytes = 32 << 20
)

// pin hashes every name, mode and byte in a package's folder, and returns the
// very manifest that it hashed. A link may not lead out of the folder, where
// its target could change unseen.
func pin(folder fs.FS) (_ tree.Hash, manifest []byte, _ error) {
	sum, files, bytes := sha256.New(), 0, int64(0)
	err := fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := fs.Stat(folder, path)
		if err != nil {
			return fmt.Errorf("%w; a link has to lead to something in the package's folder", err)
		}
		if files, bytes = files+1, bytes+info.Size(); files > maxFiles || bytes > maxBytes {
			return fmt.Errorf("a package has at most %d files and %d MB; move the rest elsewhere", maxFiles, maxBytes>>20)
		}
		var content []byte
		var target string
		switch {
		case info.Mode().IsRegular():
			content, err = fs.ReadFile(folder, path)
		case !info.IsDir():
			err = fmt.Errorf("%s is neither a file nor a folder; remove it", path)
		}
		if err == nil && entry.Type() == fs.ModeSymlink {
			target, err = fs.ReadLink(folder, path)
		}
		if path == manifestName {
			manifest = content
		}
		fmt.Fprintf(sum, "%q %q %t %o %v\n", path, target, info.IsDir(), info.Mode()&0o100, tree.Sum(content))
		return err
	})
	if err == nil && manifest == nil {
		err = errors.New("it has no " + manifestName)
	}
	return tree.Hash(sum.Sum(nil)), manifest, err
}
