package workspace

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"maps"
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

// A stored item is these fields, big-endian, then the path and a NUL.
const fixedSize = 1 + 4 + 8 + len(tree.Hash{}) + len(tree.BlobID{})

func (i item) appendTo(b []byte) []byte {
	b = binary.BigEndian.AppendUint32(append(b, byte(i.Standing)), uint32(i.Mode))
	b = binary.BigEndian.AppendUint64(b, uint64(i.Size))
	return append(append(append(append(b, i.Hash[:]...), i.Blob[:]...), i.Path...), 0)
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

func loadManifest(j *journal.Journal, hash tree.Hash) (m manifest, _ error) {
	b, err := j.Blob(hash) // The hash vouches for the layout.
	if err != nil {
		return nil, fmt.Errorf("read the baseline: %w", err)
	}
	next := func(b []byte) int { return fixedSize + bytes.IndexByte(b[fixedSize:], 0) }
	count := 0
	for rest := b; len(rest) > 0; rest = rest[next(rest)+1:] {
		count++
	}
	for m = make(manifest, 0, count); len(b) > 0; {
		end := next(b)
		m = append(m, item{tree.Path(b[fixedSize:end]), tree.Entry{
			Mode: fs.FileMode(binary.BigEndian.Uint32(b[1:])), Size: int64(binary.BigEndian.Uint64(b[5:])),
			Hash: tree.Hash(b[13:]), Blob: tree.BlobID(b[13+len(tree.Hash{}):]),
		}, Standing(b[0])})
		b = b[end+1:]
	}
	return m, nil
}

// gitMode is all of a mode that a clone keeps.
func gitMode(e tree.Entry) string {
	switch {
	case e.IsLink():
		return "120000"
	case e.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// fingerprint names the source that m holds with patch laid over it. It is the
// SHA-256 of each file's git mode, path, a NUL and SHA-256, in order of path, so
// any copy of the source has the same one.
func (m manifest) fingerprint(patch Patch) tree.Hash {
	sum := sha256.New()
	stream := bufio.NewWriter(sum)
	add := func(path tree.Path, e tree.Entry) {
		if e.IsFile() {
			line := append(append(stream.AvailableBuffer(), gitMode(e)...), path...)
			_, _ = stream.Write(append(append(line, 0), e.Hash[:]...)) // A hash cannot fail.
		}
	}
	patched := slices.Sorted(maps.Keys(patch))
	for _, i := range m {
		replaced := false
		for ; len(patched) > 0 && patched[0] <= i.Path; patched = patched[1:] {
			add(patched[0], patch[patched[0]])
			replaced = patched[0] == i.Path
		}
		if !replaced && i.Standing.IsSource() {
			add(i.Path, i.Entry)
		}
	}
	for _, path := range patched {
		add(path, patch[path])
	}
	_ = stream.Flush()
	return tree.Hash(sum.Sum(nil))
}
