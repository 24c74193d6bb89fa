package workspace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/text"
	"pawl/internal/tree"
)

const (
	maxSealed = 2000    // each is a mount in every cage
	maxEager  = 1 << 20 // a larger file is read by the commit, and never whole
)

// snapshot stages a copy of each item. It seals, which is to make read-only, those
// that do not fit the limits, along with files that a hard link joins to the
// outside. Small files come first, and git's own last.
func (w *Workspace) snapshot(thread *journal.Thread, items []item) error {
	rank := func(it item) int {
		if it.Standing == Guarded {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Size, b.Size)) })
	sealed := slices.DeleteFunc(w.camera.Escapes(), func(path tree.Path) bool { return !w.manifest.find(path).Standing.isSourceOrIgnored() })
	room := w.gate.Limits.SnapshotTotal
	for _, it := range items {
		if w.canKeep(it) && it.Size <= room {
			room -= it.Size
			stageFile(thread, w.gate.Workspace, it.Path, it.Entry)
		} else if it.Standing != Guarded {
			sealed = append(sealed, it.Path)
		}
	}
	sealed = slices.DeleteFunc(sealed, w.givenUp)
	slices.Sort(sealed)
	if len(sealed) > maxSealed {
		return event.Usagef("%d files, such as %s, cannot be protected: they are hard-linked to files outside the workspace, or past the %s that a snapshot may take; "+
			"raise limits.snapshot_total, or give them up with --allow write=PATH", len(sealed), sealed[0], text.Bytes(w.gate.Limits.SnapshotTotal))
	}
	w.Baseline.Sealed = slices.Compact(sealed)
	return nil
}

// canKeep reports whether it is a file that the camera has read, and not too
// large by itself.
func (w *Workspace) canKeep(it item) bool {
	return it.Blob != tree.BlobID{} && (it.Size <= w.gate.Limits.SnapshotFile || it.Standing == Guarded)
}

// givenUp reports whether the user lets roles write at path without a snapshot.
func (w *Workspace) givenUp(path tree.Path) bool {
	return slices.ContainsFunc(w.gate.Grants.Values(policy.Write), func(prefix string) bool { return policy.Within(w.abs(path), prefix) })
}

func (w *Workspace) isSealed(path tree.Path) bool {
	_, sealed := slices.BinarySearch(w.Baseline.Sealed, path)
	return sealed
}

// sealedSince returns what must be read-only besides the baseline's Sealed: what
// the user has brought since, and no snapshot can hold.
func (w *Workspace) sealedSince() (sealed []tree.Path) {
	for path, entry := range w.byUser {
		it := item{path, entry, w.latest[path].Standing}
		tooLarge := it.Standing == Bulky || it.Standing.isSourceOrIgnored() && it.IsFile() && !w.canKeep(it)
		if it.Exists() && (path.Base() == ".git" || tooLarge && !w.givenUp(path)) {
			sealed = append(sealed, path)
		}
	}
	slices.Sort(sealed)
	return sealed[:min(len(sealed), maxSealed)]
}

// snapshotAfter stages a copy of a file as a change has left it. None may take over half
// of the room that is left, so large files never crowd out small ones.
func (w *Workspace) snapshotAfter(thread *journal.Thread, c Change) {
	e, root := c.After, w.gate.Workspace
	if !w.canKeep(item{c.Path, e, c.Standing}) || e.Size > (w.gate.Limits.SnapshotTotal-w.store.taken)/2 {
		return
	}
	w.store.taken += e.Size
	if e.Size > maxEager {
		stageFile(thread, root, c.Path, e)
		return
	}
	// By the next commit the user may have edited it, and a merge would lack its base.
	content, err := readAll(root, c.Path, e.Mode, e.Size)
	thread.KeepFrom(e.Hash, e.Size, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), err })
}

// stageFile has the file at path copied by the thread's next commit, if it is still e.
func stageFile(thread *journal.Thread, root string, path tree.Path, e tree.Entry) {
	thread.KeepFrom(e.Hash, e.Size, func() (io.ReadCloser, error) { return openContent(root, path, e.Mode) })
}

// Content returns the bytes that path had when it was e, or nothing if it was
// no file. If they were never kept, the error matches journal.ErrNoBlob.
func (h *History) Content(path tree.Path, e tree.Entry) ([]byte, error) {
	if !e.IsFile() {
		return nil, nil
	}
	content, err := h.journal.Blob(e.Hash)
	if errors.Is(err, journal.ErrNoBlob) && h.flush != nil {
		if err = h.flush(); err == nil {
			content, err = h.journal.Blob(e.Hash)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("no snapshot of %s can be read: %w", path, err)
	}
	return content, nil
}
