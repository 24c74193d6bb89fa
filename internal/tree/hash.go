package tree

import (
	"bytes"
	"crypto/sha1" // Names git's objects; SHA-256 vouches for their content.
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
)

const hashPrefix = "sha256:"

// A Hash is the SHA-256 of some content, or the fingerprint of a whole tree.
type Hash [sha256.Size]byte

// Sum returns the hash of content.
func Sum(content []byte) Hash { return sha256.Sum256(content) }

func (h Hash) String() string { return hashPrefix + hex.EncodeToString(h[:]) }

// Short returns enough of h for a person to tell two hashes apart.
func (h Hash) Short() string { return hex.EncodeToString(h[:6]) }

// MarshalText writes h as "sha256:" and hex digits.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText undoes MarshalText.
func (h *Hash) UnmarshalText(text []byte) error {
	return decodeHex(h[:], bytes.TrimPrefix(text, []byte(hashPrefix)))
}

// A BlobID is the name of a blob in a SHA-1 git repository.
type BlobID [sha1.Size]byte

func (b BlobID) String() string { return hex.EncodeToString(b[:]) }

// MarshalText writes b as git does.
func (b BlobID) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// UnmarshalText undoes MarshalText.
func (b *BlobID) UnmarshalText(text []byte) error { return decodeHex(b[:], text) }

func decodeHex(dst, text []byte) error {
	if len(text) != hex.EncodedLen(len(dst)) {
		return fmt.Errorf("%q is not %d hex digits", text, hex.EncodedLen(len(dst)))
	}
	_, err := hex.Decode(dst, text)
	return err
}

// Digest returns the entry for the size bytes that content holds. buf is
// scratch space, as for io.CopyBuffer.
func Digest(mode fs.FileMode, size int64, content io.Reader, buf []byte) (Entry, error) {
	ours, gits := sha256.New(), sha1.New()
	fmt.Fprintf(gits, "blob %d\x00", size)
	read, err := io.CopyBuffer(io.MultiWriter(ours, gits), io.LimitReader(content, size), buf)
	return Entry{Mode: mode, Size: read, Hash: Hash(ours.Sum(nil)), Blob: BlobID(gits.Sum(nil))}, err
}

// Of returns the entry for content that is already in memory.
func Of(mode fs.FileMode, content []byte) Entry {
	entry, _ := Digest(mode, int64(len(content)), bytes.NewReader(content), nil) // Memory cannot fail to read.
	return entry
}
