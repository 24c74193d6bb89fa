package camera

import (
	"encoding/binary"
	"hash/maphash"
	"io/fs"
	"iter"
	"strings"
	"time"

	"pawl/internal/tree"
)

// A stamp is what stat says of a path. Times are in Unix nanoseconds.
type stamp struct {
	device, inode      uint64
	size, mtime, ctime int64
	mode               fs.FileMode
	links              uint32
}

// appendTo appends the fields that a write changes and a reboot does not.
func (s stamp) appendTo(b []byte) []byte {
	for _, field := range [...]uint64{s.inode, uint64(s.size), uint64(s.mtime), uint64(s.ctime)} { // Only the bits matter.
		b = binary.BigEndian.AppendUint64(b, field)
	}
	return b
}

// racy reports whether a write from now on could leave s as it is.
func (s stamp) racy() bool {
	tick := 100 * time.Millisecond // The kernel's coarse clock, many times over.
	if s.ctime%int64(time.Second) == 0 {
		tick += 2 * time.Second // A file system that keeps whole, or even, seconds.
	}
	return s.ctime == 0 || time.Since(time.Unix(0, s.ctime)) < tick
}

// isEntry reports whether s is of a regular file, a link or a folder.
func (s stamp) isEntry() bool { return s.mode.Type()&^(fs.ModeDir|fs.ModeSymlink) == 0 }

// An identity is a hash of what tells one file from every other, whatever its
// names. A collision between two files costs only a needless look.
type identity uint64

var seed = maphash.MakeSeed()

// identity is for where there are no file handles. Unlike them, it cannot tell
// a new file from the deleted one whose inode it took.
func (s stamp) identity() identity {
	return identity(maphash.Comparable(seed, [2]uint64{s.device, s.inode}))
}

// A node is one path in the picture. There is one for every file, so it is
// laid out to fill a 160-byte size class.
type node struct {
	name     string
	parent   *node // nil at the top, and once the node has left the picture
	children map[string]*node
	stamp
	hash  tree.Hash
	blob  tree.BlobID
	sight Sight
	// unsure means that an equal stamp proves nothing: a file must be read again,
	// and a folder scanned.
	unsure     bool
	id         identity
	next, prev *node // the other names of id
}

func (n *node) entry() tree.Entry {
	switch {
	case n == nil || n.sight == Blind:
		return tree.Entry{}
	case n.mode.IsDir():
		return tree.Entry{Mode: n.mode}
	}
	return tree.Entry{Mode: n.mode, Size: n.size, Hash: n.hash, Blob: n.blob}
}

func (n *node) path() tree.Path {
	if n.parent == nil {
		return "."
	}
	return join(n.parent.path(), n.name)
}

func join(folder tree.Path, name string) tree.Path {
	if folder == "." {
		return tree.Path(name)
	}
	return folder + "/" + tree.Path(name)
}

// find returns the node at a path beneath n, or nil.
func (n *node) find(path string) *node {
	for name := range strings.SplitSeq(path, "/") {
		if n = n.children[name]; n == nil {
			break
		}
	}
	return n
}

// beneath yields all that lies under n, whose own path is given.
func (n *node) beneath(path tree.Path) iter.Seq2[tree.Path, *node] {
	return func(yield func(tree.Path, *node) bool) { n.visit(path, yield) }
}

func (n *node) visit(path tree.Path, yield func(tree.Path, *node) bool) bool {
	for name, child := range n.children {
		if path := join(path, name); !yield(path, child) || !child.visit(path, yield) {
			return false
		}
	}
	return true
}

// aliases finds the nodes of an identity: a file's hard links, or the places
// where a folder is mounted.
type aliases map[identity]*node

func (a aliases) of(id identity) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for n := a[id]; n != nil && yield(n); {
			n = n.next
		}
	}
}

func (a aliases) add(n *node) {
	if n.next = a[n.id]; n.next != nil {
		n.next.prev = n
	}
	a[n.id] = n
}

func (a aliases) remove(n *node) {
	if n.next != nil {
		n.next.prev = n.prev
	}
	switch {
	case n.prev != nil:
		n.prev.next = n.next
	case n.next != nil:
		a[n.id] = n.next
	case a[n.id] == n:
		delete(a, n.id)
	}
	n.next, n.prev = nil, nil
}

// suspects are the names to look at again, by folder.
type suspects map[*node]map[string]bool

func (s suspects) add(folder *node, name string) {
	if s[folder] == nil {
		s[folder] = map[string]bool{}
	}
	s[folder][name] = true
}
