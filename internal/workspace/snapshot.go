package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/secret"
	"pawl/internal/text"
	"pawl/internal/tomlfile"
	"pawl/internal/tree"
)

const (
	maxSealed = 2000 // each is a mount in every cage
	gitBatch  = 256  // blobs that are in memory at once
)

// snapshot stages a copy of each item, smallest first, and seals those that do
// not fit the limits, along with files that a hard link joins to the outside.
func (w *Workspace) snapshot(thread *journal.Thread, items []item) error {
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(a.Size, b.Size) })
	sealed := slices.DeleteFunc(w.camera.Escapes(), func(path tree.Path) bool { return w.picture.find(path).Standing > Ignored })
	for _, it := range items {
		if !w.keep(thread, it.Path, it.Entry) && it.Standing != Guarded {
			sealed = append(sealed, it.Path)
		}
	}
	granted := w.gate.Grants.Values(policy.Write)
	sealed = slices.DeleteFunc(sealed, func(path tree.Path) bool {
		return slices.ContainsFunc(granted, func(prefix string) bool { return gate.Within(w.abs(path), prefix) })
	})
	if slices.Sort(sealed); len(sealed) > maxSealed {
		return event.Usagef("%d files, such as %s, cannot be protected: they are hard-linked to files outside the workspace, or past the %s that a snapshot may take; "+
			"raise limits.snapshot_total, or give them up with --allow write=PATH", len(sealed), sealed[0], text.Bytes(w.gate.Limits.SnapshotTotal))
	}
	w.Baseline.Sealed = slices.Compact(sealed)
	return nil
}

// keep stages a copy of the file at path, and reports whether the limits allow one.
func (w *Workspace) keep(thread *journal.Thread, path tree.Path, e tree.Entry) bool {
	limits := w.gate.Limits
	if e.Blob == (tree.BlobID{}) || w.stored+e.Size > limits.SnapshotTotal || e.Size > limits.SnapshotFile && w.eye.standing(path) != Guarded {
		return false
	}
	w.stored += e.Size
	thread.KeepFrom(e.Hash, e.Size, func() (io.ReadCloser, error) { return open(w.gate.Workspace, path, e.Mode) })
	return true
}

// open opens the content of a file or link. What it yields must be checked
// against a hash: a role may have put anything at path.
func open(root string, path tree.Path, mode fs.FileMode) (io.ReadCloser, error) {
	if mode&fs.ModeSymlink != 0 {
		target, err := os.Readlink(filepath.Join(root, string(path)))
		return io.NopCloser(strings.NewReader(target)), err
	}
	return os.OpenFile(filepath.Join(root, string(path)), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (w *Workspace) fromDisk(path tree.Path, e tree.Entry) ([]byte, error) {
	file, err := open(w.gate.Workspace, path, e.Mode)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, min(e.Size, w.gate.Limits.SnapshotFile)))
	if err == nil && tree.Sum(content) != e.Hash {
		err = journal.ErrNoBlob
	}
	return content, err
}

// Content returns the bytes that path had when it was e, or nothing if it was
// no file. If they were never kept, the error matches journal.ErrNoBlob.
func (h *History) Content(path tree.Path, e tree.Entry) ([]byte, error) {
	if !e.IsFile() {
		return nil, nil
	}
	content, err := h.journal.Blob(e.Hash)
	if err != nil {
		return nil, fmt.Errorf("no snapshot of %s can be read: %w", path, err)
	}
	return content, nil
}

// An object is a git blob, and a path in the repository that has it.
type object struct {
	path tree.Path
	id   string
}

// repository returns the folder of the repository that tracks path, and the
// rest of path.
func (w *Workspace) repository(path tree.Path) (dir, inside tree.Path) {
	for _, dir := range slices.Backward(w.Baseline.Submodules) {
		if path.Within(dir) && path != dir {
			return dir, path[len(dir)+1:]
		}
	}
	return ".", path
}

// fromGit passes each object's content to use, or nil if git has lost it.
func (w *Workspace) fromGit(ctx context.Context, objects []object, use func(object, []byte) error) error {
	byRepository := map[tree.Path][]object{}
	for _, o := range objects {
		dir, _ := w.repository(o.path)
		byRepository[dir] = append(byRepository[dir], o)
	}
	for dir, objects := range byRepository {
		for batch := range slices.Chunk(objects, gitBatch) {
			var ids []byte
			for _, o := range batch {
				ids = append(append(ids, o.id...), '\n')
			}
			output, err := w.gate.Git(w.abs(dir)).Run(ctx, ids, "cat-file", "--batch")
			if err != nil && !errors.Is(err, gate.ErrNoGit) {
				return err
			}
			for _, o := range batch { // ID blob SIZE\nCONTENT\n, or ID missing\n
				var head, content []byte
				head, output, _ = bytes.Cut(output, []byte("\n"))
				if size, err := strconv.Atoi(string(head[bytes.LastIndexByte(head, ' ')+1:])); err == nil {
					content, output = output[:size], output[size+1:]
				}
				if err := use(o, content); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// keepCommitted copies from git what the run has changed for the first time, so
// that its history does not depend on what git keeps.
func (w *Workspace) keepCommitted(ctx context.Context, thread *journal.Thread, changes []Change) error {
	var wanted []object
	for _, c := range changes {
		if _, changedBefore := w.now[c.Path]; !changedBefore && c.Standing.IsSource() && c.Before.IsFile() && w.Baseline.Git {
			wanted = append(wanted, object{c.Path, c.Before.Blob.String()})
		}
	}
	return w.fromGit(ctx, wanted, func(_ object, content []byte) error {
		if content != nil { // If git never had it, the baseline has.
			thread.Keep(content)
		}
		return nil
	})
}

// learnSecrets has the values in a masked file redacted from now on.
func (w *Workspace) learnSecrets(path tree.Path) {
	content, _ := tomlfile.ReadOptional(w.abs(path)) // What pawl cannot read, no cage can.
	w.gate.Secrets.Add(secret.FromFile(content)...)
}
