package workspace

import (
	"context"
	"errors"
	"time"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// A Desk is where one role works: a cage on the workspace or on a view of it, with
// the account of who changes what meanwhile. It is not safe for concurrent use.
type Desk struct {
	*gate.Cage
	w      *Workspace
	thread *journal.Thread
	view   bool
	walked bool // every path has been compared since the last effect
	busy   bool // caged processes were alive at the last look
}

// Enter starts a shift in which a role writes in the workspace itself. Of the
// user's uncommitted work it may remove only what lies in mayRemove.
func (w *Workspace) Enter(ctx context.Context, thread *journal.Thread, mayRemove []tree.Path) (*Desk, error) {
	d := &Desk{w: w, thread: thread}
	if err := w.checkWritable(ctx); err != nil {
		return nil, err
	}
	if _, err := d.look(User); err != nil { // A new secret must be masked.
		return nil, err
	}
	cage, err := w.gate.Cage(ctx, thread, w.fence(false))
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.note(thread, Entered{fileClock(), mayRemove})
	w.heartbeat.start(w.gate)
	d.Cage = cage
	return d, nil
}

// checkWritable refuses to let a role write where the baseline would not protect the user.
func (w *Workspace) checkWritable(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.Baseline.Against {
		return errors.New("a run that judges against a base revision has no snapshots, so no role may write in its workspace")
	}
	if w.cageChecked || w.Baseline.GitGuarded {
		return nil
	}
	var err error
	if w.cageChecked, err = w.gate.GuardsWorkspace(ctx, gate.Fence{}); err != nil || w.cageChecked {
		return err
	}
	return &event.BlockedError{
		Missing: "the run began in a cage that keeps .git read-only, and this one cannot",
		Remedy:  "resume it where user namespaces are allowed, or start a new run",
	}
}

// Visit gives a role a throwaway view of the workspace as it is.
func (w *Workspace) Visit(ctx context.Context, thread *journal.Thread) (*Desk, error) {
	if err := w.lookBetweenShifts(thread); err != nil {
		return nil, err
	}
	cage, err := w.openView(ctx, thread)
	if err != nil {
		return nil, err
	}
	return &Desk{Cage: cage, w: w, thread: thread, view: true}, nil
}

// lookBetweenShifts finds the secrets that the user has added, to be masked.
func (w *Workspace) lookBetweenShifts(thread *journal.Thread) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.Interrupted() {
		return nil // A shift is open, and its desk looks.
	}
	seen, err := w.camera.Look(nil)
	if err != nil || len(seen) == 0 {
		return err
	}
	if _, err := w.observe(thread, User.made, seen); err != nil {
		return err
	}
	return thread.Record()
}

// Do attributes to the run whatever changes while effect runs. What changed
// since the last effect is the user's, unless a caged process was alive.
func (d *Desk) Do(_ context.Context, effect func() error) (Report, error) {
	if d.view {
		return Report{}, effect()
	}
	before, err := d.look(d.idleAuthor())
	if err != nil {
		return before, err
	}
	d.walked = false
	failure := effect()
	after, err := d.look(Run)
	if err != nil {
		return after, err
	}
	return before.Add(after), failure
}

// idleAuthor returns who is taken to have made the changes between two effects.
func (d *Desk) idleAuthor() Author {
	if d.busy {
		return Run
	}
	return User
}

// look asks the camera what has changed, and attributes that to by.
func (d *Desk) look(by Author) (Report, error) {
	var mapped []string
	if d.Cage != nil {
		d.busy, mapped = d.Survivors()
	}
	d.w.mu.Lock()
	defer d.w.mu.Unlock()
	seen, err := d.w.camera.Look(mapped)
	if err != nil {
		return Report{}, err
	}
	return d.w.observe(d.thread, func(c Change) Author {
		if d.Cage != nil && d.Foreign(d.w.abs(c.Path)) { // No command of this desk can have written there.
			return User
		}
		return by
	}, seen)
}

// Settle ends every caged process, and then compares every path, so that the
// history is all that the role has done.
func (d *Desk) Settle(ctx context.Context) (Report, error) {
	walked := d.walked
	report, err := d.Do(ctx, func() (err error) {
		d.StopAll()
		if d.view || walked {
			return nil
		}
		d.w.mu.Lock()
		defer d.w.mu.Unlock()
		seen, err := d.w.camera.Walk()
		d.w.markPending(seen)
		return errors.Join(err, d.w.store.fetch())
	})
	d.walked = err == nil
	return report, err
}

// Close settles the desk and ends its shift.
func (d *Desk) Close(ctx context.Context) error {
	_, err := d.Settle(ctx)
	if !d.view && err == nil {
		d.w.mu.Lock()
		err = d.w.leave(d.thread, fileClock())
		d.w.mu.Unlock()
	}
	return errors.Join(err, d.thread.Record(), d.Cage.Close())
}

// leave ends the shift. No later process looks for the old content of what it
// changed, so that must be at hand first.
func (w *Workspace) leave(thread *journal.Thread, at time.Time) error {
	err := w.store.fetch()
	if err == nil {
		w.note(thread, Left{at})
	}
	return err
}
