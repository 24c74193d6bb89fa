package workspace

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"

	"pawl/internal/tree"
)

// git's modes.
const (
	gitFile       = "100644"
	gitExecutable = "100755"
	gitSymlink    = "120000"
	gitSubmodule  = "160000"
	gitAbsent     = "000000" // on one side of a difference
)

// A version is a file as git records it: its mode, a space and its blob's name.
// The empty version is no file.
type version string

func (v version) mode() string { return string(v[:min(len(v), len(gitFile))]) }

func (v version) id() string { return string(v[min(len(v), len(gitFile)+1):]) }

// is reports whether e is byte for byte what v names.
func (v version) is(e tree.Entry) bool {
	var id [2 * len(e.Blob)]byte
	hex.Encode(id[:], e.Blob[:])
	return v.id() == string(id[:]) && v.mode() == gitMode(e)
}

// fileMode returns the mode that a checkout would give v, in a tree that has like.
func (v version) fileMode(like tree.Entry) fs.FileMode {
	switch {
	case like.IsFile() && gitMode(like) == v.mode():
		return like.Mode
	case v.mode() == gitSymlink:
		return fs.ModeSymlink | 0o777
	case v.mode() == gitExecutable:
		return 0o755
	}
	return 0o644
}

// gitMode is all of a mode that a clone keeps.
func gitMode(e tree.Entry) string {
	switch {
	case e.IsLink():
		return gitSymlink
	case e.Mode&0o100 != 0:
		return gitExecutable
	}
	return gitFile
}

// namesBlob reports whether id is git's name for content, in either object format.
func namesBlob(id string, content []byte) bool {
	sum := sha1.New()
	if len(id) == hex.EncodedLen(sha256.Size) {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", len(content))
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil)) == id
}
