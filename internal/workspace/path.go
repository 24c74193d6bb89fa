package workspace

import (
	"os"
	"path/filepath"

	"pawl/internal/tree"
)

func (w *Workspace) abs(path tree.Path) string { return filepath.Join(w.gate.Workspace, string(path)) }

// under returns paths as absolute ones, beneath root.
func under(root string, paths []tree.Path) []string {
	absolute := make([]string, len(paths))
	for i, path := range paths {
		absolute[i] = filepath.Join(root, string(path))
	}
	return absolute
}

// relative is the inverse of under, for one path.
func relative(root, path string) tree.Path {
	rel, _ := filepath.Rel(root, path) // Both are absolute.
	return tree.Path(filepath.ToSlash(rel))
}

func join(dir tree.Path, name string) tree.Path {
	if dir == "." || dir == "" {
		return tree.Path(name)
	}
	return dir + "/" + tree.Path(name)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
