package workspace

import (
	"context"
	"errors"
	"sync"
	"time"

	"pawl/internal/event"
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

	fetching sync.Mutex // held while fetching

	mu         sync.Mutex
	staged     *journal.Thread // the only one that may hold what is not yet on disk
	background *journal.Thread
	wanted     []object
}

// use makes thread the one to stage in. It first commits what the last one had
// staged, so that the facts stay in order.
func (s *store) use(thread *journal.Thread) error {
	s.mu.Lock()
	last := s.staged
	s.staged = thread
	s.mu.Unlock()
	if last == thread {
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

// want asks for the baseline's content of the committed files among paths to be
// copied from git, soon.
func (s *store) want(thread *journal.Thread, paths ...tree.Path) {
	s.mu.Lock()
	defer s.mu.Unlock()
	idle := len(s.wanted) == 0
	for _, path := range paths {
		if it := s.w.manifest.find(path); it.Standing == Committed && it.IsFile() && it.Size <= s.w.gate.Limits.SnapshotFile {
			s.wanted = append(s.wanted, object{path, it.Blob.String(), it.Size})
		}
	}
	if idle && len(s.wanted) > 0 {
		s.background = thread.Fork(event.Runtime)
		time.AfterFunc(fetchDelay, func() { _ = s.fetch() }) // The next flush tries again.
	}
}

// fetch copies what is wanted from git into the journal. If that fails, it stays
// wanted.
func (s *store) fetch() error {
	s.fetching.Lock()
	defer s.fetching.Unlock()
	s.mu.Lock()
	wanted, thread := s.wanted, s.background
	s.wanted = nil
	s.mu.Unlock()
	if len(wanted) == 0 {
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
