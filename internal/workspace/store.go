package workspace

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

const (
	fetchDelay = 50 * time.Millisecond // lets a step end first, and quick steps share one git
	gitBatch   = 8 << 20               // bytes of blobs that are in memory at once
)

// A store gets content into the journal without making a step wait for it.
// Snapshots share the commit that precedes the next effect, and what only git
// has is copied in the background, so that no history depends on what git keeps.
type store struct {
	w     *Workspace
	taken int64 // bytes of snapshots, guarded by the workspace's lock

	turn sync.Mutex // held while fetching

	mu     sync.Mutex
	staged *journal.Thread // the only one that may hold what is not yet on disk
	own    *journal.Thread
	wanted []object
}

// use makes thread the one to stage in, once the last one's facts are on disk.
func (s *store) use(thread *journal.Thread) error {
	s.mu.Lock()
	last := s.staged
	s.staged = thread
	if s.mu.Unlock(); last == thread {
		return nil
	}
	return last.Record()
}

// flush returns once the journal holds all that it has been promised.
func (s *store) flush() error {
	s.mu.Lock()
	staged := s.staged
	s.mu.Unlock()
	return errors.Join(staged.Record(), s.fetch())
}

// want has the baseline's content of the committed files among paths fetched.
func (s *store) want(thread *journal.Thread, paths ...tree.Path) {
	s.mu.Lock()
	defer s.mu.Unlock()
	idle := len(s.wanted) == 0
	for _, path := range paths {
		if it := s.w.picture.find(path); it.Standing == Committed && it.IsFile() && it.Size <= s.w.gate.Limits.SnapshotFile {
			s.wanted = append(s.wanted, object{path, it.Blob.String(), it.Size})
		}
	}
	if idle && len(s.wanted) > 0 {
		s.own = thread.Fork(event.Runtime)
		time.AfterFunc(fetchDelay, func() { _ = s.fetch() }) // The next flush tries again.
	}
}

func (s *store) fetch() error {
	s.turn.Lock()
	defer s.turn.Unlock()
	s.mu.Lock()
	wanted, thread := s.wanted, s.own
	s.wanted = nil
	if s.mu.Unlock(); len(wanted) == 0 {
		return nil
	}
	// An interrupt must not cost the history its record of what has happened.
	err := s.w.fromGit(context.Background(), wanted, func(_ object, content []byte) error {
		if content != nil { // If a filter made the file, the baseline has a snapshot.
			thread.Keep(content)
		}
		return nil
	})
	if err = errors.Join(err, thread.Record()); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.wanted = append(s.wanted, wanted...)
	}
	return err
}

// An object is a git blob, and a path in the repository that has it.
type object struct {
	path tree.Path
	id   string
	size int64 // as far as it is known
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

// git returns the git of a folder of the user's.
func (w *Workspace) git(dir tree.Path) gate.Git {
	return w.origin.Git(filepath.Join(w.origin.Workspace, string(dir)))
}

// fromGit passes each object's content to use, or nil if git does not have it.
func (w *Workspace) fromGit(ctx context.Context, objects []object, use func(object, []byte) error) error {
	byRepository := map[tree.Path][]object{}
	for _, o := range objects {
		dir, _ := w.repository(o.path)
		byRepository[dir] = append(byRepository[dir], o)
	}
	for dir, objects := range byRepository {
		for len(objects) > 0 {
			var ids []byte
			n := 0
			for weight := int64(0); n < len(objects) && weight < gitBatch; n++ {
				ids, weight = append(append(ids, objects[n].id...), '\n'), weight+max(objects[n].size, 4<<10)
			}
			output, err := w.git(dir).Run(ctx, ids, "cat-file", "--batch")
			if err != nil && !errors.Is(err, gate.ErrNoGit) && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			for _, o := range objects[:n] { // ID blob SIZE\nCONTENT\n, or ID missing\n
				var head, content []byte
				head, output, _ = bytes.Cut(output, []byte("\n"))
				if size, err := strconv.Atoi(string(head[bytes.LastIndexByte(head, ' ')+1:])); err == nil {
					content, output = output[:size], output[size+1:]
				}
				if err := use(o, content); err != nil {
					return err
				}
			}
			objects = objects[n:]
		}
	}
	return nil
}
