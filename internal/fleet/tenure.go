package fleet

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/rundir"
	"pawl/internal/tree"
)

const (
	// maxTakes stops a run that kills each worker from going round for ever.
	maxTakes = 20
	// lookAgain covers a bell that was missed, and finds out a fence during a long command.
	lookAgain = 5 * time.Second
)

// errHeld means that the run is held under another ticket, which comes again if
// its worker dies.
var errHeld = errors.New("another worker holds the run")

// A tenure is one worker's time with one run.
type tenure struct {
	*Worker
	run    event.RunID
	ticket jetstream.Msg
	guest  *engine.Guest
	// lose ends the tenure at once: nothing more is appended, not even an end.
	lose context.CancelCauseFunc

	log   sync.Mutex // guards what follows
	stamp entry
	last  uint64 // of the log
	mark  journal.Mark
}

// hold keeps the lease while it serves the run, and returns what to do with the ticket.
func (t *tenure) hold(ctx context.Context) (settle func() error) {
	ctx, t.lose = context.WithCancelCause(ctx)
	var beating sync.WaitGroup
	defer beating.Wait()
	defer t.lose(nil)
	beating.Go(func() {
		for rest(ctx, heartbeat); ctx.Err() == nil; rest(ctx, heartbeat) {
			_ = t.ticket.InProgress() // If none gets through, another worker takes over.
		}
	})
	err := t.serve(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	switch {
	case err == nil:
		return t.ticket.Ack
	case errors.Is(err, errHeld):
		return func() error { return t.ticket.NakWithDelay(heartbeat) }
	case errors.Is(err, ErrFenced):
		t.Tell(t.run, "fenced: "+err.Error())
		return func() error { return nil } // The ticket is the other's now.
	case errors.Is(err, context.Canceled):
		t.Tell(t.run, "handed over")
		return t.ticket.Nak
	default:
		t.Tell(t.run, "dropped: "+err.Error())
		return func() error { return t.ticket.NakWithDelay(lease) }
	}
}

// serve returns nil once the line has no wish that this ticket stands for.
func (t *tenure) serve(ctx context.Context) error {
	h, err := t.survey(ctx)
	if err != nil || h.order == nil || !h.live() {
		return err
	}
	t.last, t.stamp.Wish = h.last, h.Wish
	if err := t.append(ctx, entry{}); err != nil {
		return err
	}
	if h.holder.Worker != "" && !h.holder.Left {
		t.Tell(t.run, "taken over from "+h.holder.Worker)
	} else {
		t.Tell(t.run, "taken")
	}
	farewell, news := entry{Left: true}, "had ended"
	if h.takes >= maxTakes {
		err = fmt.Errorf("%d workers in a row have died or lost the fleet with this run", h.takes)
	} else if h.ended != h.Wish {
		var ended delivery.Ended
		ended, err = t.drive(ctx, h)
		news = string(ended.Status)
	}
	if err != nil {
		secrets, _ := t.Engine.Secrets() // Broken settings leave those of the environment.
		farewell.Refusal = secrets.String(fmt.Sprintf("The worker %s could not go on: %v.", t.Name, err))
		news = "refused: " + secrets.String(err.Error())
	}
	if err = t.append(ctx, farewell); err == nil {
		t.Tell(t.run, news)
	}
	return err
}

// survey reads the run's line, unless another ticket holds the run. The last
// entry mostly tells that, which spares a ticket that waits the whole line.
func (t *tenure) survey(ctx context.Context) (*history, error) {
	m, err := t.Fleet.last(ctx, t.Fleet.runs, logSubject+string(t.run))
	if m != nil {
		var n note
		if n, err = t.Fleet.decode(ctx, m); err == nil {
			err = t.yield(ctx, *n.entry)
		}
	}
	if err != nil {
		return nil, err
	}
	h := &history{}
	for n, err := range t.Fleet.read(ctx, lineSubject, t.run, 0) {
		if err != nil {
			return nil, err
		}
		h.add(n)
	}
	return h, t.yield(ctx, h.holder)
}

// yield fails with errHeld if the log's last entry was made under another ticket,
// and that is still out.
func (t *tenure) yield(ctx context.Context, last entry) error {
	if last.Ticket == 0 || last.Left || last.Ticket == t.stamp.Ticket {
		return nil
	}
	other, err := orNil(try(ctx, t.Fleet, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return t.Fleet.queue.GetMsg(ctx, last.Ticket)
	}))
	if other != nil {
		return errHeld
	}
	return err
}

// append adds to the log. After one failure the tenure is lost.
func (t *tenure) append(ctx context.Context, e entry) (err error) {
	if e.Worker, e.Ticket, e.Wish = t.stamp.Worker, t.stamp.Ticket, t.stamp.Wish; ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if t.last, err = t.Fleet.append(ctx, t.run, t.last, e); err != nil {
		t.lose(err)
	}
	return err
}

// ship returns once the log has all that the journal does. Writers that wait
// together share an entry.
func (t *tenure) ship(ctx context.Context) error {
	t.log.Lock()
	defer t.log.Unlock()
	rows, blobs, mark, err := t.guest.Journal.Since(t.mark)
	if err != nil || len(rows)+len(blobs) == 0 {
		return errors.Join(err, context.Cause(ctx))
	}
	if err := t.Fleet.upload(ctx, t.guest.Journal, blobs); err != nil {
		t.lose(err)
		return err
	}
	if err = t.append(ctx, entry{Rows: rows, Blobs: blobs}); err == nil {
		t.mark = mark
	}
	return err
}

// drive sets the run up as the log has it, and takes it to an end.
func (t *tenure) drive(ctx context.Context, h *history) (ended delivery.Ended, err error) {
	if t.guest, err = t.Engine.Host(t.house, t.dir(t.run)); err != nil {
		return ended, err
	}
	defer func() {
		if err := errors.Join(t.guest.Close(), t.sweep(t.run)); err != nil {
			t.Tell(t.run, "not cleared away: "+err.Error())
		}
	}()
	run, err := t.restore(ctx, h)
	if err != nil {
		return ended, err
	}
	driving, cancel := context.WithCancel(ctx)
	if h.cancelled > h.Wish {
		cancel()
	}
	listening, deafen := context.WithCancel(ctx)
	var listener sync.WaitGroup
	listener.Go(func() {
		if err := t.listen(listening, h.Seq, cancel); listening.Err() == nil {
			t.lose(err)
		}
	})
	ended, err = run.Drive(driving)
	deafen()
	listener.Wait()
	cancel()
	if err = errors.Join(err, run.Close()); run.Ended != nil && ctx.Err() == nil {
		return *run.Ended, nil // The log has its end, whatever went wrong after that.
	}
	return ended, err
}

// restore returns the run, claimed, with its journal and its workspace in place.
func (t *tenure) restore(ctx context.Context, h *history) (*engine.Run, error) {
	j, dir := t.guest.Journal, t.dir(t.run)
	canonical, err := engine.Workspace(dir)
	if err != nil {
		return nil, err
	}
	o := engine.Order{Workspace: filepath.Join(canonical, "source", h.order.Parcel.Folder()), Requested: h.order.Request, Choices: h.choices}
	o.Mode, o.Base, o.Worktree = delivery.Deliver, "", false
	resumed := len(h.rows) > 0
	if resumed {
		if err := j.Restore(journal.Run{ID: t.run, Workspace: o.Workspace}, h.rows); err != nil {
			return nil, err
		}
		if err := t.Fleet.download(ctx, j, t.run, h.blobs); err != nil {
			return nil, err
		}
		if _, _, t.mark, err = j.Since(t.mark); err != nil {
			return nil, err
		}
	}
	j.Mirror(func(event.RunID, []event.Event) error { return t.ship(ctx) })
	lacking, err := t.guest.Unpack(ctx, t.run, h.order.Parcel, o.Workspace, func(hash tree.Hash) ([]byte, error) { return t.Fleet.get(ctx, hash) })
	if err == nil && resumed { // What a human has said decides how the run is resumed.
		err = errors.Join(t.admit(ctx, h.words...), t.announce(o.Workspace, lacking))
	}
	if err != nil {
		return nil, err
	}
	run, err := t.guest.Take(t.run, o, h.released > h.begun)
	if err != nil {
		return nil, err
	}
	if err = t.ship(ctx); err == nil && !resumed {
		err = t.admit(ctx, h.words...)
	}
	if err != nil {
		return nil, errors.Join(err, run.Close())
	}
	return run, nil
}

// Moved tells a run's roles that it goes on in a workspace made from snapshots.
type Moved struct {
	Note    string      `json:"note"`
	Lacking []tree.Path `json:"lacking,omitempty"`
}

// Topic implements event.Fact.
func (Moved) Topic() event.Topic { return "signal/moved" }

func (t *tenure) announce(dir string, lacking []tree.Path) error {
	const maxNamed = 20
	record, err := rundir.Load(t.guest.Journal, journal.Run{ID: t.run})
	if err != nil || record.Playing == nil {
		return err
	}
	return t.guest.Journal.Thread(t.run, event.Runtime).Record(Moved{
		"The workspace was rebuilt from snapshots, and is now at " + dir + ". Your source changes are there; ignored files and processes are gone.",
		lacking[:min(len(lacking), maxNamed)],
	})
}

// listen passes on what humans say after seq, until ctx ends or the tenure is lost.
func (t *tenure) listen(ctx context.Context, seq uint64, cancel func()) error {
	bell := make(chan *nats.Msg, 1)
	subscription, err := t.Fleet.conn.ChanSubscribe(wordBell+string(t.run), bell)
	if err != nil {
		return err
	}
	defer subscription.Unsubscribe() //nolint:errcheck // The connection's end does it too.
	for {
		for n, err := range t.Fleet.read(ctx, wordSubject, t.run, seq) {
			if err == nil {
				err = t.admit(ctx, n)
			}
			if err != nil {
				return err
			}
			if seq = n.seq; n.word.cancels() {
				cancel()
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-bell:
		case <-time.After(lookAgain):
			if err := t.checkFence(ctx); err != nil {
				return err
			}
		}
	}
}

func (t *tenure) checkFence(ctx context.Context) error {
	t.log.Lock()
	defer t.log.Unlock()
	next, err := t.Fleet.next(ctx, logSubject+string(t.run), t.last)
	if next != nil {
		return ErrFenced
	}
	return err
}

// admit records what humans have said, each once however often it is read.
func (t *tenure) admit(ctx context.Context, words ...note) error {
	for _, n := range words {
		row, ok := humanly(t.run, n)
		if !ok || n.word.cancels() && n.seq < t.stamp.Wish { // That was meant for an earlier wish.
			continue
		}
		if err := t.Fleet.download(ctx, t.guest.Journal, t.run, n.word.Blobs); err != nil {
			return err
		}
		if err := t.guest.Journal.Admit(row); err != nil {
			return err
		}
	}
	return nil
}
