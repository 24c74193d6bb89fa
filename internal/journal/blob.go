package journal

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"github.com/ncruces/go-sqlite3"

	"pawl/internal/event"
	"pawl/internal/tree"
)

const (
	chunkSize = 256 << 10 // bounds SQLite's memory, whatever the size of a blob
	maxStaged = 8 << 20   // bounds how long other writers wait
	rowWeight = 4 << 10   // what a blob costs beyond its bytes
)

// ErrNoBlob means that the journal does not hold some content.
var ErrNoBlob = errors.New("the journal does not hold this content")

// A blob is content that waits for a commit.
type blob struct {
	hash tree.Hash
	size int64
	open func() (io.ReadCloser, error)
}

// Keep stages content, to last as long as the run does, and returns its name.
// Equal content is stored once. The caller must not change it afterwards.
func (t *Thread) Keep(content []byte) tree.Hash {
	hash := tree.Sum(content)
	t.KeepFrom(hash, int64(len(content)), func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil })
	return hash
}

// KeepFrom is Keep for content that is opened only if the journal lacks it. If
// it cannot be read by then, or no longer has that hash, nothing is stored.
func (t *Thread) KeepFrom(hash tree.Hash, size int64, open func() (io.ReadCloser, error)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.blobs = append(t.blobs, blob{hash, size, open})
	t.weight += size + rowWeight
	if t.weight > maxStaged {
		_, _ = t.commit(nil, nil) // The next Record reports it.
	}
}

func (d database) hasBlob(hash tree.Hash) (bool, error) {
	found, err := d.number("SELECT 1 FROM chunks WHERE hash = ? AND n = 0", hash)
	return found == 1, err
}

// hold keeps a blob from Compact for as long as the run lasts.
func (d database) hold(run event.RunID, hash tree.Hash) error {
	return d.exec("INSERT OR IGNORE INTO holds VALUES (?, ?)", run, hash)
}

// store writes b in chunks, and takes them out again if they do not match its hash.
func (b blob) store(db database, run event.RunID) error {
	if err := db.hold(run, b.hash); err != nil {
		return err
	}
	if known, err := db.hasBlob(b.hash); known || err != nil {
		return err
	}
	content, err := b.open()
	if err != nil {
		return nil //nolint:nilerr // The file is gone, which is no fault of the journal's.
	}
	defer content.Close()
	sum, chunk := sha256.New(), make([]byte, min(b.size, chunkSize))
	for n, left := int64(0), b.size; n == 0 || left > 0; n++ {
		chunk = chunk[:min(left, chunkSize)]
		if _, err := io.ReadFull(content, chunk); err != nil {
			break
		}
		sum.Write(chunk)
		left -= int64(len(chunk))
		if err := db.exec("INSERT INTO chunks VALUES (?, ?, ?)", b.hash, n, chunk); err != nil {
			return err
		}
	}
	if tree.Hash(sum.Sum(nil)) != b.hash {
		return db.exec("DELETE FROM chunks WHERE hash = ?", b.hash)
	}
	return nil
}

// Blob returns the content that hash names, or an error that matches ErrNoBlob.
func (j *Journal) Blob(hash tree.Hash) ([]byte, error) {
	var content []byte
	found := false
	err := j.read("SELECT data FROM chunks WHERE hash = ? ORDER BY n", func(row *sqlite3.Stmt) error {
		content, found = row.ColumnBlob(0, content), true
		return nil
	}, hash)
	switch {
	case err != nil:
		return nil, err
	case !found:
		return nil, fmt.Errorf("%w (%s)", ErrNoBlob, hash.Short())
	case tree.Sum(content) != hash:
		return nil, j.explain(fmt.Errorf("blob %s has changed: %w", hash.Short(), sqlite3.CORRUPT))
	}
	return content, nil
}

// Hold has a run hold the content that hash names, which it fetches only if the
// journal lacks it.
func (j *Journal) Hold(run event.RunID, hash tree.Hash, fetch func() ([]byte, error)) error {
	var held bool
	err := j.write(func(db database) (err error) {
		if held, err = db.hasBlob(hash); !held {
			return err
		}
		return db.hold(run, hash)
	})
	if held || err != nil {
		return err
	}
	content, err := fetch()
	if err != nil {
		return err
	}
	thread := j.Thread(run, event.Runtime)
	thread.Keep(content)
	return thread.Record()
}
