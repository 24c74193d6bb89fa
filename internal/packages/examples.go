package packages

import (
	"embed"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/tomlfile"
	"pawl/internal/tree"
)

//go:embed examples
var examples embed.FS

// Examples names the packages that come with pawl.
func Examples() (names []string) {
	entries, _ := examples.ReadDir("examples") // It is embedded.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Install copies one of the Examples to the shelf, and returns its folder. It
// replaces nothing, and approves nothing.
func (s *Shelf) Install(name string) (string, error) {
	dir := filepath.Join(s.dir(), name)
	if !slices.Contains(Examples(), name) {
		return "", event.Usagef("pawl comes with no package %.70q; %s", name, tomlfile.Suggest(name, Examples()))
	}
	if _, err := os.Lstat(dir); err == nil {
		return "", event.Usagef("%s exists; remove it first to get a fresh copy", dir)
	}
	return dir, gate.Publish(dir, func(folder gate.Folder) error {
		entries, _ := examples.ReadDir(path.Join("examples", name))
		for _, entry := range entries {
			content, _ := examples.ReadFile(path.Join("examples", name, entry.Name()))
			mode := fs.FileMode(0o644)
			if strings.HasPrefix(string(content), "#!") {
				mode = 0o755
			}
			if err := folder.Put(tree.Path(entry.Name()), mode, content); err != nil {
				return err
			}
		}
		return nil
	})
}
