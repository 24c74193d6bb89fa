// Package secret knows where credentials are kept and what they look like, and
// takes them out of text. It reads settings files and writes nothing.
//
// Masking the Paths is the defence. A Redactor is the net beneath it: it stops
// a secret that is printed by accident, not one that a program disguises.
package secret

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"pawl/internal/policy"
)

//go:embed places.toml
var placesFile []byte

type placeList struct {
	Credentials, Settings []string
	Defaults              map[string]string
}

var places = sync.OnceValue(func() (p placeList) {
	if err := toml.Unmarshal(placesFile, &p); err != nil {
		panic(err)
	}
	return p
})

// Paths returns the credential files and folders that exist, sorted and with
// links resolved. None lies within another, and none holds home. A file that
// builds need, such as .npmrc, is among them only if it Holds a credential.
func Paths(home string, getenv func(string) string) []string {
	var paths []string
	for _, path := range existing(places().Settings, home, getenv) {
		if content, err := os.ReadFile(path); err == nil && Holds(content) { //nolint:gosec // The user's own settings.
			paths = append(paths, path)
		}
	}
	paths = append(paths, existing(places().Credentials, home, getenv)...)
	slices.Sort(paths)

	if resolved, err := filepath.EvalSymlinks(home); err == nil {
		home = resolved
	}
	var outermost []string
	for _, path := range paths {
		if !policy.Within(home, path) && !slices.ContainsFunc(outermost, func(dir string) bool { return policy.Within(path, dir) }) {
			outermost = append(outermost, path)
		}
	}
	return outermost
}

// existing returns the files and folders at the given places. People switch a
// file off by pointing it at /dev/null, which is neither.
func existing(list []string, home string, getenv func(string) string) (paths []string) {
	for _, place := range list {
		for _, path := range expand(place, home, getenv) {
			if info, err := os.Stat(path); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
				continue
			}
			if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(resolved) {
				paths = append(paths, resolved)
			}
		}
	}
	return paths
}

// expand returns every path that a place may stand for.
func expand(place, home string, getenv func(string) string) []string {
	variable, ok := strings.CutPrefix(place, "$")
	if !ok {
		return []string{place}
	}
	variable, rest, _ := strings.Cut(variable, "/")
	roots := []string{home}
	if variable != "HOME" {
		roots = filepath.SplitList(getenv(variable))
	}
	if fallback, ok := places().Defaults[variable]; ok {
		roots = append(roots, expand(fallback, home, getenv)...)
	}
	for i, root := range roots {
		roots[i] = filepath.Join(root, rest)
	}
	return roots
}

// IsEnvFile reports whether a file of this name holds real environment
// settings, as opposed to an example of them.
func IsEnvFile(name string) bool {
	name = strings.ToLower(filepath.Base(name))
	if !strings.Contains(name, ".env") {
		return name == ".flaskenv" || name == ".dev.vars"
	}
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(".-_~", r) })
	if slices.ContainsFunc(parts, oneOf("example", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema")) {
		return false
	}
	return name[0] == '.' && (parts[0] == "env" || parts[0] == "envrc") || strings.HasSuffix(name, ".env")
}

func oneOf(words ...string) func(string) bool {
	return func(word string) bool { return slices.Contains(words, word) }
}
