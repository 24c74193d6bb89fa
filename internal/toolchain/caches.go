package toolchain

import (
	"os"
	"slices"

	"pawl/internal/policy"
)

// A Cache is a folder outside the workspace that toolchains write to.
type Cache struct {
	Path string
	// Redirect moves the cache, leaving its content behind: the name of a
	// variable, or NAME=OPTION for an option that the new path completes.
	Redirect string
	// Keep names the entries that a moved cache still needs.
	Keep []string
}

// Caches returns the user's caches, whether or not they exist yet. None lies
// within another, and none holds home. Unless downloads are possible, a cache
// of packages that exists has no Redirect: read-only, it is of more use than empty.
func Caches(home string, getenv func(string) string, downloads bool) []Cache {
	u := readUser(home, getenv)
	var caches []Cache
	for _, kind := range facts().Caches {
		cache := kind.Cache
		if cache.Path = u.path(cache.Path); kind.Packages && !downloads && exists(cache.Path) {
			cache.Redirect = ""
		}
		covers := func(other Cache) bool { return policy.Within(cache.Path, other.Path) }
		covered := func(other Cache) bool { return policy.Within(other.Path, cache.Path) }
		if cache.Path != "" && !policy.Within(home, cache.Path) && !slices.ContainsFunc(caches, covers) {
			caches = append(slices.DeleteFunc(caches, covered), cache)
		}
	}
	return caches
}

// GoBuildCache returns the folder of Go's build cache, or "" if there is none.
func GoBuildCache(home string, getenv func(string) string) string {
	path := readUser(home, getenv).path("${GOCACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/go-build}")
	if !exists(path) {
		return ""
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
