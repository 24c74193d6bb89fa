package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/rundir"
)

// Sync exchanges all news of these runs with their fleets.
func (c *Client) Sync(ctx context.Context, remotes ...journal.Remote) (err error) {
	byFleet := map[string][]journal.Remote{}
	for _, remote := range remotes {
		byFleet[remote.Address] = append(byFleet[remote.Address], remote)
	}
	for address, remotes := range byFleet {
		f, failure := c.fleet(ctx, address)
		if failure == nil {
			failure = each(remotes, func(remote journal.Remote) error {
				if err := c.push(ctx, f, remote); err != nil {
					return err
				}
				return c.pull(ctx, f, remote.ID)
			})
		}
		err = errors.Join(err, failure)
	}
	return err
}

// Discover starts a copy of each run of the named fleet that starts with prefix,
// as a run of the workspace dir, and returns all the copies of such runs.
func (c *Client) Discover(ctx context.Context, prefix, dir string) ([]journal.Remote, error) {
	f, err := c.fleet(ctx, c.named)
	if err != nil {
		return nil, err
	}
	subjects, err := f.subjects(ctx, f.runs, wordSubject+"*")
	if err != nil {
		return nil, err
	}
	known, err := c.engine.Journal.Runs()
	for _, run := range known {
		delete(subjects, wordSubject+string(run.ID))
	}
	err = errors.Join(err, each(slices.Sorted(maps.Keys(subjects)), func(subject string) error {
		run := event.RunID(strings.TrimPrefix(subject, wordSubject))
		if !validRun(run) || !strings.HasPrefix(string(run), prefix) {
			return nil
		}
		for n, err := range f.read(ctx, wordSubject, run, 0) {
			if err != nil || n.word.Order == nil {
				return err
			}
			return c.subscribe(f, journal.Run{ID: run, Workspace: dir}, *n.word.Order, n.at)
		}
		return nil
	}))
	remotes, reading := c.engine.Journal.Remotes()
	return slices.DeleteFunc(remotes, func(r journal.Remote) bool {
		return r.Address != f.Address || !strings.HasPrefix(string(r.ID), prefix)
	}), errors.Join(err, reading)
}

// pull brings the copy of a run up to its line. Any process may do so at any time.
func (c *Client) pull(ctx context.Context, f *Fleet, run event.RunID) error {
	for {
		if err := c.pullOnce(ctx, f, run); !errors.Is(err, journal.ErrImported) {
			return err
		}
	}
}

func (c *Client) pullOnce(ctx context.Context, f *Fleet, run event.RunID) error {
	remote, err := c.engine.Journal.Remote(run)
	if err != nil || remote.Address == "" {
		return err
	}
	p, err := placeOf(remote)
	if err != nil {
		return err
	}
	a, err := c.adapter(run, p)
	if err != nil {
		return err
	}
	for n, err := range f.read(ctx, lineSubject, run, p.Seq) {
		if err == nil {
			remote, a.place, err = c.take(ctx, f, remote, a, n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// take imports one note, and returns how far the copy then goes.
func (c *Client) take(ctx context.Context, f *Fleet, remote journal.Remote, a adapter, n note) (_ journal.Remote, p place, err error) {
	var rows []journal.Row
	p = a.place
	switch p.standing = p.after(n); {
	case n.entry != nil && n.entry.Refusal != "":
		rows, err = c.stop(a, remote, n.at, delivery.Blocked, n.entry.Refusal+" pawl resume queues the run again.")
		p.Stopped = true
	case n.entry != nil:
		rows, err = n.entry.Rows, f.download(ctx, c.engine.Journal, remote.ID, n.entry.Blobs)
	case a.place.live() && !p.live():
		rows, err = c.stop(a, remote, n.at, delivery.Cancelled, "The run was cancelled while it waited for a worker. pawl resume queues it again.")
		p.Stopped = true
	}
	if err != nil {
		return remote, p, err
	}
	from := remote.Place
	remote.Live, remote.Place = p.live(), p.String()
	return remote, p, c.engine.Journal.Import(remote, from, rows, a.adapt)
}

// stop returns the end of a run that no worker has given one.
func (c *Client) stop(a adapter, remote journal.Remote, at time.Time, status delivery.Status, reason string) ([]journal.Row, error) {
	record, err := rundir.Load(c.engine.Journal, remote.Run)
	if err != nil || record.Final(record.Terms) {
		return nil, err
	}
	ended := record.Outcome().Ended
	fresh := record.Ending(status, reason)
	ended.Status, ended.Verdict, ended.Reason = fresh.Status, fresh.Verdict, fresh.Reason
	return []journal.Row{a.madeUp(at, ended)}, nil
}
