package journal

import (
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"pawl/internal/event"
)

// poll covers a writer that died between its commit and the bell.
const poll = 2 * time.Second

// bells are files that a writer touches after a commit, to wake followers in
// other processes. Mail has its own, so that a run that listens for signals is
// not woken by each of its own steps.
type bells struct{ all, mail *os.File }

func openBells(dir string) (bells, error) {
	all, err1 := os.OpenFile(filepath.Join(dir, "locks", ".bell"), os.O_CREATE|os.O_RDWR, 0o600)
	mail, err2 := os.OpenFile(filepath.Join(dir, "locks", ".mail"), os.O_CREATE|os.O_RDWR, 0o600)
	return bells{all, mail}, errors.Join(err1, err2)
}

func isMail(topic event.Topic) bool {
	return topic.Plane() == event.In || topic.Plane() == event.Signal
}

// ring ignores errors: the events are safe, and followers also poll.
func (b bells) ring(events []event.Event) {
	last := binary.BigEndian.AppendUint64(nil, uint64(events[len(events)-1].ID))
	_, _ = b.all.WriteAt(last, 0)
	if slices.ContainsFunc(events, func(e event.Event) bool { return isMail(e.Topic) }) {
		_, _ = b.mail.WriteAt(last, 0)
	}
}

// last returns the ID of an event that was once committed, or zero.
func (b bells) last() event.ID {
	var last [8]byte
	_, _ = b.all.ReadAt(last[:], 0)
	return event.ID(binary.BigEndian.Uint64(last[:]))
}

func (b bells) close() {
	b.all.Close()
	b.mail.Close()
}

// Follow yields the events that q selects, old and new, until ctx ends.
func (j *Journal) Follow(ctx context.Context, q Query) iter.Seq2[event.Event, error] {
	bell := j.bells.mail
	if q.Topics == nil || slices.ContainsFunc(q.Topics, func(f event.Filter) bool { return !isMail(event.Topic(f)) }) {
		bell = j.bells.all
	}
	return func(yield func(event.Event, error) bool) {
		// A user can run out of watchers, which leaves the poll.
		var rung <-chan fsnotify.Event
		var overflow <-chan error
		if watcher, err := fsnotify.NewWatcher(); err == nil {
			defer func() { go watcher.Close() }() // The kernel takes milliseconds over it.
			if watcher.Add(bell.Name()) == nil {
				rung, overflow = watcher.Events, watcher.Errors
			}
		}
		for ctx.Err() == nil {
			last, err := j.Last()
			if err != nil {
				yield(event.Event{}, err)
				return
			}
			for e, err := range j.Events(q) {
				if !yield(e, err) || err != nil {
					return
				}
				last = max(last, e.ID)
			}
			q.After = max(q.After, last)
			select {
			case <-ctx.Done():
			case <-rung:
			case <-overflow:
			case <-time.After(poll):
			}
		}
	}
}
