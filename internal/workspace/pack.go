package workspace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/tree"
)

// A packed is one version of one path in a pack. A pack is a line of JSON that
// lists these, and then the content of each.
type packed struct {
	Path  tree.Path   `json:"path"`
	Mode  fs.FileMode `json:"mode"`
	Size  int64       `json:"size,omitempty"`
	Where where       `json:"where"`

	content []byte
}

// where is a set of the places that have a version of a file.
type where uint8

const (
	inTree where = 1 << iota
	inIndex
	inCommit
)

// parsePack returns the files of a pack, which another machine has made.
func parsePack(pack []byte) (files []packed, _ error) {
	head, rest, _ := bytes.Cut(pack, []byte("\n"))
	if err := json.Unmarshal(head, &files); err != nil {
		return nil, fmt.Errorf("a pack of the source is damaged: %w", err)
	}
	for i, file := range files {
		if file.Size < 0 || file.Size > int64(len(rest)) {
			return nil, errors.New("a pack of the source is cut short")
		}
		if err := checkForeign(file.Path, file.Mode); err != nil {
			return nil, err
		}
		if !file.isPossible() {
			return nil, fmt.Errorf("a pack of the source is damaged at %q", file.Path)
		}
		files[i].content, rest = rest[:file.Size], rest[file.Size:]
	}
	if len(rest) > 0 {
		return nil, errors.New("a pack of the source holds more than it lists")
	}
	return files, nil
}

// isPossible reports whether Pack could have made p.
func (p packed) isPossible() bool {
	if p.Mode.IsDir() {
		return p.Mode.Type() == fs.ModeDir && p.Size == 0 && p.Where == inTree
	}
	return slices.Contains([]where{inTree, inTree | inIndex, inIndex | inCommit, inTree | inIndex | inCommit}, p.Where)
}

// checkForeign refuses what no source has, when another machine names it.
func checkForeign(path tree.Path, mode fs.FileMode) error {
	name := string(path)
	if !filepath.IsLocal(name) || filepath.ToSlash(filepath.Clean(name)) != name || name == "." || strings.ContainsRune(name, 0) ||
		strings.Contains("/"+strings.ToLower(name)+"/", "/.git/") || mode&^(fs.ModePerm|fs.ModeDir|fs.ModeSymlink) != 0 {
		return fmt.Errorf("%q, with mode %v, cannot be part of a source", name, mode)
	}
	return nil
}
