package fleet

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/rundir"
)

// lookHere is how soon a follower finds a run that another process has submitted.
const lookHere = 500 * time.Millisecond

type follower struct {
	*Client
	only  []event.RunID
	bell  chan *nats.Msg
	bells map[event.RunID]*nats.Subscription
	rung  map[event.RunID]bool
}

// Follow keeps the copies of the live runs up to date, also of those that come
// later, until ctx ends or a fleet cannot be reached. only narrows them, if given.
func (c *Client) Follow(ctx context.Context, only ...event.RunID) error {
	f := &follower{c, only, make(chan *nats.Msg, 4096), map[event.RunID]*nats.Subscription{}, map[event.RunID]bool{}}
	defer func() {
		for _, subscription := range f.bells {
			_ = subscription.Unsubscribe() // The connection's end does it too.
		}
	}()
	again := time.Tick(lookAgain)
	for all := false; ; {
		if err := f.catchUp(ctx, all); err != nil {
			return err
		}
		all = false
		select {
		case <-ctx.Done():
			return ctx.Err()
		case m := <-f.bell:
			for f.hear(m); len(f.bell) > 0; {
				f.hear(<-f.bell)
			}
		case <-again:
			all = true
		case <-time.After(lookHere):
		}
	}
}

func (f *follower) hear(bell *nats.Msg) {
	f.rung[event.RunID(bell.Subject[strings.LastIndexByte(bell.Subject, '.')+1:])] = true
}

// catchUp syncs the runs that are new or whose bell has rung, or all that are live.
func (f *follower) catchUp(ctx context.Context, all bool) error {
	remotes, err := f.engine.Journal.Remotes()
	if err != nil {
		return err
	}
	var due []journal.Remote
	for _, remote := range remotes {
		if remote.Live && f.bells[remote.ID] == nil && (f.only == nil || slices.Contains(f.only, remote.ID)) {
			fleet, err := f.fleet(ctx, remote.Address)
			if err != nil {
				return err
			}
			subscription, err := fleet.conn.ChanSubscribe(lineBell+string(remote.ID), f.bell)
			if err != nil {
				return fleet.blocked(err)
			}
			f.bells[remote.ID], f.rung[remote.ID] = subscription, true
		}
		if f.rung[remote.ID] || all && remote.Live && f.bells[remote.ID] != nil {
			due = append(due, remote)
		}
	}
	clear(f.rung)
	return f.Sync(ctx, due...)
}

// Await follows runs until none is live. It tells of each whenever it may have
// moved, with its record up to date, and last when it is no longer live.
func (c *Client) Await(ctx context.Context, records []*rundir.Record, moved func(i int, live bool)) error {
	j, waiting := c.engine.Journal, map[event.RunID]int{}
	for i, record := range records {
		waiting[record.ID] = i
	}
	rung, stop := j.Listen()
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	var following sync.WaitGroup
	defer following.Wait()
	defer cancel(nil)
	only := slices.Collect(maps.Keys(waiting))
	following.Go(func() { cancel(c.Follow(ctx, only...)) })
	for places := map[event.RunID]string{}; ; {
		remotes, err := j.Remotes()
		for _, remote := range remotes {
			if i, ok := waiting[remote.ID]; ok && err == nil && places[remote.ID] != remote.Place {
				if err = records[i].Refresh(); err == nil && !remote.Live {
					delete(waiting, remote.ID)
					err = records[i].Publish()
				}
				places[remote.ID] = remote.Place
				moved(i, remote.Live)
			}
		}
		if err != nil || len(waiting) == 0 {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-rung:
		}
	}
}
