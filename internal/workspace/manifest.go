package workspace

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"pawl/internal/journal"
	"pawl/internal/tree"
)

// An item is one path of the baseline.
type item struct {
	Path tree.Path
	tree.Entry
	Standing Standing
}

// A manifest is the baseline's items in order of path.
type manifest []item

func (m manifest) search(path tree.Path) (int, bool) {
	return slices.BinarySearchFunc(m, path, func(i item, p tree.Path) int { return strings.Compare(string(i.Path), string(p)) })
}

// find returns the item at path, or the zero item.
func (m manifest) find(path tree.Path) item {
	if i, found := m.search(path); found {
		return m[i]
	}
	return item{}
}

func (m manifest) holdsAnythingIn(dir tree.Path) bool {
	i, _ := m.search(dir + "/")
	return i < len(m) && m[i].Path.Within(dir)
}

// A stored item is a byte for its standing, then big-endian fields at these
// offsets, then the path and a NUL.
const (
	modeAt    = 1
	sizeAt    = modeAt + 4
	hashAt    = sizeAt + 8
	blobAt    = hashAt + len(tree.Hash{})
	fixedSize = blobAt + len(tree.BlobID{})
)

func (i item) appendTo(b []byte) []byte {
	b = binary.BigEndian.AppendUint32(append(b, byte(i.Standing)), uint32(i.Mode))
	b = binary.BigEndian.AppendUint64(b, uint64(i.Size))
	b = append(append(b, i.Hash[:]...), i.Blob[:]...)
	return append(append(b, i.Path...), 0)
}

// An encoder reads as the stored form of a manifest, which is never whole in memory.
type encoder struct {
	rest    manifest
	pending bytes.Buffer
}

func (e *encoder) Read(p []byte) (int, error) {
	for ; len(e.rest) > 0 && e.pending.Len() < len(p); e.rest = e.rest[1:] {
		e.pending.Write(e.rest[0].appendTo(e.pending.AvailableBuffer()))
	}
	return e.pending.Read(p)
}

// stage has m stored, and returns its name.
func (m manifest) stage(thread *journal.Thread) tree.Hash {
	sum := sha256.New()
	size, _ := io.Copy(sum, &encoder{rest: m}) // Neither can fail.
	hash := tree.Hash(sum.Sum(nil))
	thread.KeepFrom(hash, size, func() (io.ReadCloser, error) { return io.NopCloser(&encoder{rest: m}), nil })
	return hash
}

func loadManifest(j *journal.Journal, hash tree.Hash) (manifest, error) {
	stored, err := j.Blob(hash)
	if err != nil {
		return nil, fmt.Errorf("read the baseline: %w", err)
	}
	return parseManifest(stored)
}

var errManifest = errors.New("the baseline's list of files is damaged")

// parseManifest undoes an encoder. It checks the layout and the order, since the
// baseline of a remote run was written by another machine.
func parseManifest(stored []byte) (manifest, error) {
	count := 0
	for rest := stored; len(rest) > 0; count++ {
		length := bytes.IndexByte(rest[min(fixedSize, len(rest)):], 0)
		if length <= 0 {
			return nil, errManifest
		}
		rest = rest[fixedSize+length+1:]
	}
	m := make(manifest, count)
	for i := range m {
		m[i], stored = cutItem(stored)
		if m[i].Standing > Secret || i > 0 && m[i].Path <= m[i-1].Path {
			return nil, errManifest
		}
	}
	return m, nil
}

// cutItem undoes appendTo. b must start with a whole item.
func cutItem(b []byte) (_ item, rest []byte) {
	path, rest, _ := bytes.Cut(b[fixedSize:], []byte{0})
	return item{tree.Path(path), tree.Entry{
		Mode: fs.FileMode(binary.BigEndian.Uint32(b[modeAt:])),
		Size: int64(binary.BigEndian.Uint64(b[sizeAt:])),
		Hash: tree.Hash(b[hashAt:]),
		Blob: tree.BlobID(b[blobAt:]),
	}, Standing(b[0])}, rest
}
