package journal

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"pawl/internal/event"
)

const (
	// pollInterval covers a writer that died between its commit and the bell.
	pollInterval = 2 * time.Second
	// The kernel takes some ten milliseconds to close a watcher, and a process's exit
	// waits for that. So a bell is watched only once it has been polled for a while.
	firstPolls        = 50
	firstPollInterval = 5 * time.Millisecond
)

// A bell is a file to which a writer writes the newest event's ID after a commit,
// to wake the listeners of every process. Those of one process share a watcher.
type bell struct {
	file *os.File

	mu        sync.Mutex
	listeners []chan struct{}
	unwatch   context.CancelFunc
}

// A peal is what a ring leaves in the file: the ID, and then a random number, since
// not every ring brings a new ID.
type peal [16]byte

func openBell(dir, name string) (*bell, error) {
	file, err := os.OpenFile(filepath.Join(dir, "locks", name), os.O_CREATE|os.O_RDWR, 0o600)
	return &bell{file: file}, err
}

// ring ignores errors: the events are safe, and listeners also poll.
func (b *bell) ring(last event.ID) {
	var p peal
	binary.BigEndian.PutUint64(p[:8], uint64(last))
	binary.BigEndian.PutUint64(p[8:], rand.Uint64())
	_, _ = b.file.WriteAt(p[:], 0)
	b.wake()
}

func (b *bell) wake() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, listener := range b.listeners {
		select {
		case listener <- struct{}{}:
		default:
		}
	}
}

// listen returns a channel that is ready after each ring from now on, and now
// and then without one, until stop is called.
func (b *bell) listen() (rung <-chan struct{}, stop func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	listener := make(chan struct{}, 1)
	b.listeners = append(b.listeners, listener)
	if len(b.listeners) == 1 {
		var ctx context.Context
		ctx, b.unwatch = context.WithCancel(context.Background())
		go b.watch(ctx, b.peal())
	}
	return listener, sync.OnceFunc(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.listeners = slices.DeleteFunc(b.listeners, func(l chan struct{}) bool { return l == listener })
		if len(b.listeners) == 0 {
			b.unwatch()
		}
	})
}

// watch wakes this process's listeners when any process rings, until ctx ends.
// heard is the last ring that needs no waking.
func (b *bell) watch(ctx context.Context, heard peal) {
	for range firstPolls {
		select {
		case <-ctx.Done():
			return
		case <-time.After(firstPollInterval):
		}
		if last := b.peal(); last != heard {
			heard = last
			b.wake()
		}
	}
	// A user can run out of watchers, which leaves the poll.
	var rung <-chan fsnotify.Event
	var overflow <-chan error
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		defer watcher.Close()
		if watcher.Add(b.file.Name()) == nil {
			rung, overflow = watcher.Events, watcher.Errors
		}
	}
	for ctx.Err() == nil {
		b.wake()
		select {
		case <-ctx.Done():
		case <-rung:
		case <-overflow: //nolint:errcheck // It says only that rings were missed.
		case <-time.After(pollInterval):
		}
	}
}

func (b *bell) peal() (p peal) {
	_, _ = b.file.ReadAt(p[:], 0) // What is not there stays zero.
	return p
}

// last returns the ID of an event that was once committed, or zero.
func (b *bell) last() event.ID {
	p := b.peal()
	return event.ID(binary.BigEndian.Uint64(p[:8]))
}

// bells are a journal's two bells. all rings for every event, and mail only for
// those in a lane, so that a run that listens for signals is not woken by each of
// its own steps.
type bells struct{ all, mail *bell }

// news is what a commit has to announce.
type news struct {
	last event.ID // zero if it appended nothing
	mail bool     // it appended to a lane
}

func openBells(dir string) (bells, error) {
	all, err1 := openBell(dir, ".bell")
	mail, err2 := openBell(dir, ".mail")
	return bells{all, mail}, errors.Join(err1, err2)
}

func (b bells) ring(n news) {
	if n.last != 0 {
		b.all.ring(n.last)
	}
	if n.mail {
		b.mail.ring(n.last)
	}
}

func (b bells) close() {
	if b.all != nil {
		b.all.file.Close()
		b.mail.file.Close()
	}
}
