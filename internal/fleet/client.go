package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/ladder"
	"pawl/internal/policy"
	"pawl/internal/rundir"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// A Client is one user's side of any number of fleets. It connects to one only
// when it has to, and is safe for concurrent use.
type Client struct {
	engine *engine.Engine
	// The fleet that the user has named, if any: its address, and as they wrote it.
	named, namedURL string

	mu     sync.Mutex
	fleets map[string]*Fleet
}

// Open returns a client. From then on, what a human records in a fleet's run goes
// to that fleet. urls may be empty; otherwise it is the fleet that new runs go
// to, and may hold credentials.
func Open(ctx context.Context, e *engine.Engine, urls string) (c *Client, err error) {
	c = &Client{engine: e, namedURL: urls, fleets: map[string]*Fleet{}}
	if urls != "" {
		if c.named, err = ParseAddress(urls); err != nil {
			return nil, err
		}
	}
	facts := sayable()
	e.Journal.Mirror(func(run event.RunID, events []event.Event) error {
		if !slices.ContainsFunc(events, func(e event.Event) bool { return facts[e.Topic] != nil }) {
			return nil
		}
		remote, err := e.Journal.Remote(run)
		if err != nil || remote.Address == "" {
			return err
		}
		if err := c.Sync(context.WithoutCancel(ctx), remote); err != nil {
			return fmt.Errorf("that is recorded here, and goes out with the next command that names %s, but %w", run, err)
		}
		return nil
	})
	return c, nil
}

// Close ends every connection.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range c.fleets {
		f.Close()
	}
}

func (c *Client) fleet(ctx context.Context, address string) (_ *Fleet, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if f := c.fleets[address]; f != nil {
		return f, nil
	}
	urls := address
	if address == c.named {
		urls = c.namedURL
	}
	f, err := Dial(ctx, urls, gate.Getenv(c.engine.Environ))
	if err == nil {
		c.fleets[address] = f
	}
	return f, err
}

// A Task is an order that has been checked, and named.
type Task struct {
	id        event.RunID
	workspace string
	order     order
	choices   engine.Choices
}

// Check returns the task for an order, or an *event.UsageError.
func (c *Client) Check(o engine.Order, labels []string) (t Task, err error) {
	needs, err := ParseLabels(labels...)
	if err != nil {
		return t, err
	}
	if len(needs) > maxLabels {
		return t, event.Usagef("a run needs at most %d labels", maxLabels)
	}
	t = Task{workspace: o.Workspace, order: order{Labels: needs}, choices: o.Choices}
	t.id, t.order.Request, err = c.engine.Export(o)
	return t, errors.Join(err, checkChoices(o.Choices))
}

func checkChoices(choices engine.Choices) error {
	if choices.Grants.Has(policy.Commit) {
		return event.Usagef("a worker cannot commit in your repository; leave out --allow commit, and commit after pawl apply")
	}
	return nil
}

// Upload has the named fleet store the source of a workspace.
func (c *Client) Upload(ctx context.Context, dir string) (workspace.Parcel, error) {
	f, err := c.fleet(ctx, c.named)
	if err != nil {
		return workspace.Parcel{}, err
	}
	return c.engine.Pack(ctx, dir, credentialFiles(gate.Getenv(c.engine.Environ)), func(hash tree.Hash, pack []byte) error { return f.put(ctx, hash, pack) })
}

// Submit queues tasks on the named fleet, and returns their runs. After an error
// some may be queued: those are in the journal.
func (c *Client) Submit(ctx context.Context, source workspace.Parcel, tasks ...Task) ([]*rundir.Record, error) {
	f, err := c.fleet(ctx, c.named)
	if err != nil {
		return nil, err
	}
	var records []*rundir.Record
	for _, t := range tasks {
		if ctx.Err() != nil {
			break
		}
		record, err := c.submit(context.WithoutCancel(ctx), f, source, t) // Half a submission is of use to nobody.
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	if len(records) == 0 {
		return nil, ctx.Err()
	}
	return records, nil
}

func (c *Client) submit(ctx context.Context, f *Fleet, source workspace.Parcel, t Task) (*rundir.Record, error) {
	run := journal.Run{ID: t.id, Workspace: t.workspace}
	t.order.Parcel = source
	if err := f.say(ctx, t.id, word{Order: &t.order, Wish: &t.choices}); err != nil {
		return nil, err
	}
	if err := c.subscribe(f, run, t.order, time.Now()); err != nil {
		return nil, err
	}
	if err := f.enqueue(ctx, t.id, t.order.Labels); err != nil {
		return nil, err
	}
	return rundir.Load(c.engine.Journal, run)
}

// subscribe starts the copy of a run.
func (c *Client) subscribe(f *Fleet, run journal.Run, o order, at time.Time) error {
	a, err := c.adapter(run.ID, place{Labels: o.Labels, Revision: o.Parcel.Revision})
	if err != nil {
		return err
	}
	o.Request.Mode, o.Request.RunsDir, o.Request.Terms = delivery.Deliver, a.runsDir, delivery.Terms{}
	first := a.madeUp(at, o.Request).Event
	first.Sender = event.Human
	err = c.engine.Journal.Subscribe(journal.Remote{Run: run, Address: f.Address, Live: true, Place: a.place.String()}, first)
	if errors.Is(err, journal.ErrImported) {
		return nil
	}
	return err
}

func (c *Client) adapter(run event.RunID, p place) (adapter, error) {
	settings, err := config.User(c.engine.Places)
	return adapter{run, p, settings.RunsDir}, err
}

// Resume queues a run again, with these choices, and reports whether it has. One
// that is final is left alone, and so is one that is live, unless there are
// choices for its next start.
func (c *Client) Resume(ctx context.Context, record *rundir.Record, choices engine.Choices) (queued bool, _ error) {
	if err := checkChoices(choices); err != nil || choices.Final(record) {
		return false, err
	}
	remote, err := c.engine.Journal.Remote(record.ID)
	if err != nil {
		return false, err
	}
	f, err := c.fleet(ctx, remote.Address)
	if err != nil {
		return false, err
	}
	if err := c.Sync(ctx, remote); err != nil { // An answer may be waiting to go out.
		return false, err
	}
	if remote, err = c.engine.Journal.Remote(record.ID); err != nil {
		return false, err
	}
	if remote.Live && choices.None() {
		p, err := placeOf(remote)
		if err == nil && p.Worker == "" { // Its submitter may have died before the ticket was out.
			err = f.enqueue(ctx, remote.ID, p.Labels)
		}
		return false, err
	}
	if err := c.tell(ctx, f, remote, word{Wish: &choices}); err != nil {
		return false, err
	}
	return true, c.pull(ctx, f, remote.ID)
}

func (c *Client) tell(ctx context.Context, f *Fleet, remote journal.Remote, w word) error {
	p, err := placeOf(remote)
	if err == nil {
		err = f.upload(ctx, c.engine.Journal, w.Blobs)
	}
	if err == nil {
		err = f.say(ctx, remote.ID, w)
	}
	if err != nil || w.Wish == nil {
		return err
	}
	return f.enqueue(ctx, remote.ID, p.Labels)
}

// push sends what humans have recorded here. An answer queues the run again.
func (c *Client) push(ctx context.Context, f *Fleet, remote journal.Remote) error {
	j, facts := c.engine.Journal, sayable()
	rows, err := j.Unshared(remote.ID)
	if err != nil {
		return err
	}
	for _, row := range rows {
		fact, err := facts.Read(row.Event)
		w := word{Said: new(row)}
		switch fact := fact.(type) {
		case nil:
			continue
		case ladder.Answer:
			var ask event.ID
			ask, err = j.Origin(fact.Ask)
			w.Said, w.Wish = new(answering(row, fact, ask)), &engine.Choices{}
		case delivery.Attestation:
			for _, file := range fact.Files {
				w.Blobs = append(w.Blobs, file.Hash)
			}
		}
		if err == nil {
			err = c.tell(ctx, f, remote, w)
		}
		if err == nil {
			err = j.Shared(row.Event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
