package camera

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"hash/fnv"
	"slices"
	"sort"

	"pawl/internal/tree"
)

// A cache is a sorted run of fixed-size records, searched where it lies. Each
// is a key (a hash of the path, then the stamp) and the file's two hashes.
// Stored, it ends with a checksum that also covers the format and the root.
type cache []byte

const (
	cacheFormat  = "pawl camera 1\x00"
	keySize      = 5 * 8
	recordSize   = keySize + len(tree.Hash{}) + len(tree.BlobID{})
	checksumSize = 4

	openingCost = 4 << 10 // of a file, in bytes that could be hashed in that time
	worthACache = 4 << 20 // bytes, which take a few milliseconds
)

// WorthCaching reports whether c has read enough files for a new Cache to pay.
func (c *Camera) WorthCaching() bool { return c.read.Load() > worthACache }

// Cache returns what a later camera on the same root needs to avoid reading
// unchanged files.
func (c *Camera) Cache() []byte {
	records := make([][recordSize]byte, 0, len(c.aliases))
	mapped := map[identity]bool{}
	for _, path := range c.mapped {
		if n := c.top.find(path); n != nil {
			mapped[n.id] = true
		}
	}
	for path, n := range c.top.beneath(".") {
		if n.blob != (tree.BlobID{}) && !n.unsure && !mapped[n.id] {
			var record [recordSize]byte
			_ = append(append(appendKey(record[:0], path, n.stamp), n.hash[:]...), n.blob[:]...)
			records = append(records, record)
		}
	}
	slices.SortFunc(records, func(a, b [recordSize]byte) int { return bytes.Compare(a[:keySize], b[:keySize]) })
	stored := make([]byte, 0, len(records)*recordSize+checksumSize)
	for _, record := range records {
		stored = append(stored, record[:]...)
	}
	return binary.BigEndian.AppendUint32(stored, checksum(c.root, stored))
}

func openCache(root string, stored []byte) cache {
	if len(stored)%recordSize != checksumSize {
		return nil
	}
	end := len(stored) - checksumSize
	if binary.BigEndian.Uint32(stored[end:]) != checksum(root, stored[:end]) {
		return nil
	}
	return stored[:end]
}

// recall fills in n's hashes if they are known for this path and stamp.
func (c cache) recall(path tree.Path, n *node) bool {
	key := appendKey(make([]byte, 0, keySize), path, n.stamp)
	i, found := sort.Find(len(c)/recordSize, func(i int) int { return bytes.Compare(key, c[i*recordSize:][:keySize]) })
	if found {
		hashes := c[i*recordSize+keySize:]
		n.hash, n.blob = tree.Hash(hashes), tree.BlobID(hashes[len(n.hash):])
	}
	return found
}

func appendKey(b []byte, path tree.Path, s stamp) []byte {
	h := fnv.New64a()
	_, _ = h.Write([]byte(path)) // A hash cannot fail.
	return s.appendTo(binary.BigEndian.AppendUint64(b, h.Sum64()))
}

func checksum(root string, records []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(cacheFormat+root)), crc32.IEEETable, records)
}
