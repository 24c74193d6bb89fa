package gate

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"pawl/internal/config"
	"pawl/internal/tree"
)

// A File is one of pawl's own, for commands to use.
type File struct {
	Path    tree.Path
	Mode    fs.FileMode
	Content []byte
}

// kitsDir is shown in every view.
func kitsDir(places config.Places) string { return filepath.Join(places.State, "kits") }

// Kit returns a folder that holds files, and that every view can read and none can
// change. Runs share it, so each checks it and writes only what is amiss.
func (g *Gate) Kit(files []File) (dir string, _ error) {
	var listing []byte
	for _, file := range files {
		listing = fmt.Appendln(listing, file.Path, file.Mode, tree.Sum(file.Content))
	}
	dir = filepath.Join(kitsDir(g.Places), tree.Sum(listing).Short())
	return dir, Publish(dir, func(f Folder) error {
		for _, file := range files {
			if file.isIn(dir) {
				continue
			}
			if err := f.Put(file.Path, file.Mode, file.Content); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f File) isIn(dir string) bool {
	path := filepath.Join(dir, string(f.Path))
	info, err := os.Lstat(path)
	if err != nil || info.Mode() != f.Mode {
		return false
	}
	content, err := os.ReadFile(path)
	return err == nil && bytes.Equal(content, f.Content)
}
