// Package toolchain knows what build tools need in order to work in a cage:
// their variables, caches and registries, and which files they can make again.
//
// It reads the user's settings, writes nothing and starts no process. It knows
// no registry by name: those come from the user's own settings and tools.
package toolchain

import (
	"bytes"
	_ "embed"
	"path"
	"slices"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

//go:embed facts.toml
var factsFile []byte

// A factSheet is facts.toml, which explains the fields.
type factSheet struct {
	Pass, Except, Proxies, Litter patterns
	Mirrors, Unattended, Offline  []string

	Caches    []cacheKind
	Folders   []folderKind
	Questions []question
	Settings  []settingsKind
}

type cacheKind struct {
	Cache
	Packages bool
}

type folderKind struct {
	Names        patterns
	Manifests    []string
	Dependencies bool
}

var facts = sync.OnceValue(func() (sheet factSheet) {
	if err := toml.NewDecoder(bytes.NewReader(factsFile)).DisallowUnknownFields().Decode(&sheet); err != nil {
		panic(err)
	}
	return sheet
})

// patterns are as for path.Match.
type patterns []string

func (p patterns) match(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // A malformed pattern matches nothing.
		return matched
	})
}

// Regenerable reports whether a folder of this name holds only dependencies or
// build output. siblings says whether a name exists beside the folder.
func Regenerable(name string, siblings func(name string) bool) bool {
	return slices.ContainsFunc(facts().Folders, func(kind folderKind) bool {
		return kind.Names.match(name) && (kind.Manifests == nil || slices.ContainsFunc(kind.Manifests, siblings))
	})
}

// Dependencies reports whether a Regenerable folder of this name holds
// installed dependencies rather than build output.
func Dependencies(name string) bool {
	return slices.ContainsFunc(facts().Folders, func(kind folderKind) bool {
		return kind.Dependencies && kind.Names.match(name)
	})
}

// Litter reports whether a file of this name is one that tools leave behind and
// can make again.
func Litter(name string) bool { return facts().Litter.match(name) }
