package toolchain

import (
	"path/filepath"
	"slices"
)

// A Cache is a folder outside the workspace that toolchains write to.
type Cache struct {
	Path string
	// Redirect is the variable that moves the cache, leaving its content behind.
	// It is empty for Maven, which has none.
	Redirect string
}

// Caches returns the user's caches, whether or not they exist yet. None lies
// within another, and none holds home.
func Caches(home string, getenv func(string) string) []Cache {
	u := readUser(home, getenv)
	var caches []Cache
	for _, cache := range facts().Caches {
		cache.Path = u.path(cache.Path)
		covers := func(other Cache) bool { return within(cache.Path, other.Path) }
		covered := func(other Cache) bool { return within(other.Path, cache.Path) }
		if cache.Path != "" && !within(home, cache.Path) && !slices.ContainsFunc(caches, covers) {
			caches = append(slices.DeleteFunc(caches, covered), cache)
		}
	}
	return caches
}

func within(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
