// Package tree describes what a folder holds and how that changes, by content.
// It does no I/O.
package tree

import (
	"io/fs"
	"path"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Path is slash-separated, clean and relative to the workspace. It holds the
// name's exact bytes, which need not be UTF-8.
type Path string

// Dir returns the folder that holds p, which is "." at the top.
func (p Path) Dir() Path { return Path(path.Dir(string(p))) }

// Base returns the last element of p.
func (p Path) Base() string { return path.Base(string(p)) }

// Within reports whether p is dir or lies beneath it.
func (p Path) Within(dir Path) bool {
	rest, ok := strings.CutPrefix(string(p), string(dir))
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}

// MarshalText quotes a name that JSON could not carry unchanged.
func (p Path) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(p)) && !strings.HasPrefix(string(p), `"`) {
		return []byte(p), nil
	}
	return strconv.AppendQuote(nil, string(p)), nil
}

// UnmarshalText undoes MarshalText.
func (p *Path) UnmarshalText(text []byte) (err error) {
	name := string(text)
	if strings.HasPrefix(name, `"`) {
		name, err = strconv.Unquote(name)
	}
	*p = Path(name)
	return err
}

// An Entry is a file, a symbolic link or a folder. The zero Entry means that
// nothing is there. A link's content is its target; a folder has only a mode.
type Entry struct {
	Mode fs.FileMode `json:"mode"`
	Size int64       `json:"size,omitzero"`
	Hash Hash        `json:"hash,omitzero"`
	// Blob is the name that git gives to exactly these bytes. It is zero for a
	// file that was not read, whose Hash then stands for its size and times.
	Blob BlobID `json:"blob,omitzero"`
}

// Exists reports whether anything is there.
func (e Entry) Exists() bool { return e != Entry{} }

// IsFile reports whether e has content: a regular file or a link.
func (e Entry) IsFile() bool { return e.Exists() && !e.Mode.IsDir() }

// IsLink reports whether e is a symbolic link.
func (e Entry) IsLink() bool { return e.Mode&fs.ModeSymlink != 0 }

// A Change is one path before and after.
type Change struct {
	Path   Path  `json:"path"`
	Before Entry `json:"before,omitzero"`
	After  Entry `json:"after,omitzero"`
}

// Verb says what happened to the path: added, deleted or modified.
func (c Change) Verb() string {
	switch {
	case !c.Before.Exists():
		return "added"
	case !c.After.Exists():
		return "deleted"
	}
	return "modified"
}
