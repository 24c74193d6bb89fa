package camera

import (
	"errors"
	"io/fs"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"pawl/internal/tree"
)

// A sieve goes through a folder of which no picture is kept.
type sieve struct {
	suspect func(ctime time.Time) bool
	scans   errgroup.Group

	mu    sync.Mutex
	found []tree.Path
}

// Sift returns, in any order, all but the folders beneath root whose ctime
// suspect selects, and whatever it cannot examine. "." is root itself.
func Sift(root string, suspect func(ctime time.Time) bool) []tree.Path {
	s := &sieve{suspect: suspect}
	s.scans.SetLimit(2 * runtime.GOMAXPROCS(0))
	if top, err := openRoot(root); s.examined(".", err) {
		s.scan(top, ".")
	}
	_ = s.scans.Wait() // No scan returns an error.
	return s.found
}

// scan closes in.
func (s *sieve) scan(in folder, dir tree.Path) {
	defer in.close()
	names, err := in.list()
	if !s.examined(dir, err) {
		return
	}
	for _, name := range names {
		switch now, err := in.stat(name); {
		case err != nil:
			s.examined(join(dir, name), err)
		case now.mode.IsDir():
			s.descend(in, name, join(dir, name))
		case s.suspect(time.Unix(0, now.ctime)):
			s.keep(join(dir, name))
		}
	}
}

func (s *sieve) descend(in folder, name string, path tree.Path) {
	open, err := in.enter(name)
	if s.examined(path, err) && !s.scans.TryGo(func() error { s.scan(open, path); return nil }) {
		s.scan(open, path)
	}
}

// examined reports whether err is nil. If not, it keeps a path that still exists.
func (s *sieve) examined(path tree.Path, err error) bool {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.keep(path)
	}
	return err == nil
}

func (s *sieve) keep(path tree.Path) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found = append(s.found, path)
}
