package engine

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"pawl/internal/agent"
	"pawl/internal/brief"
	"pawl/internal/check"
	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/ladder"
	"pawl/internal/model"
	"pawl/internal/policy"
	"pawl/internal/rundir"
	"pawl/internal/workspace"
)

// ErrDeclined is what Run.Confirm returns to cancel the run.
var ErrDeclined = errors.New("the brief was declined")

// A Run is a claimed run. Its exported fields may be set before Drive.
type Run struct {
	*rundir.Record
	// Confirm shows the brief to the user, and returns it as they approve it.
	// It is nil where there is no terminal.
	Confirm func(context.Context, brief.Brief) (brief.Brief, error)
	// Ask puts a question to the user in place, and answers it on the ladder
	// unless ctx ends first. It is nil where there is no terminal.
	Ask func(context.Context, ladder.Ask)
	// Entered is told of each new line of the ledger, and Committed of each event.
	Entered   func(rundir.Entry)
	Committed func(event.Event)
	// HeadStart, unless nil, becomes the run's gate.
	HeadStart *gate.HeadStart

	engine   *Engine
	claim    *journal.Claim
	thread   *journal.Thread
	settings config.Settings
	told     int // lines of the ledger
	// suspended says why the run is to be left without an end, for another process.
	suspended func() error
	fresh     bool // its baseline was taken just now, with no planner or person to wait for
	nested    bool // it works for another run, in that one's place on the machine

	grants    policy.Grants // the user's, and those approved since
	gate      *gate.Gate
	workspace *workspace.Workspace
	checker   *check.Checker
	client    *http.Client
	endpoints map[policy.Role]model.Endpoint
	absent    map[string]bool // MCP servers that did not start, and are not tried again
	purse     agent.Purse
	closers   []func() error

	mu      sync.Mutex
	refused []string // hosts
}

func (e *Engine) newRun(claim *journal.Claim, record *rundir.Record, s config.Settings) *Run {
	r := &Run{Record: record, engine: e, claim: claim, thread: claim.Thread(event.Runtime), settings: s, told: len(record.Ledger), grants: record.Grants}
	claim.Observe(r.observe)
	return r
}

// Close lets go of all that the run holds.
func (r *Run) Close() (err error) {
	for len(r.closers) > 0 {
		last := len(r.closers) - 1
		err, r.closers = errors.Join(err, r.closers[last]()), r.closers[:last]
	}
	r.claim.Release()
	return err
}

// Drive takes the run to its end. Being blocked or cancelled is such an end.
// After an error the run can be resumed, unless that is an *event.UsageError.
func (r *Run) Drive(ctx context.Context) (delivery.Ended, error) {
	if r.Ended != nil {
		return *r.Ended, r.Publish()
	}
	ctx, stop := r.listen(ctx)
	defer stop()
	ctx, err := r.authorize(ctx)
	if err == nil {
		err = r.prepare(ctx)
	}
	for err == nil && r.Ended == nil {
		if err = ctx.Err(); err == nil {
			err = r.step(ctx)
		}
		if errors.Is(err, gate.ErrLeases) { // The step is taken up again, in a new cage.
			err = nil
		}
	}
	switch blocked, isBlocked := errors.AsType[*event.BlockedError](err); {
	case err == nil:
	case errors.As(err, new(*event.UsageError)) && r.Baseline == nil:
		return delivery.Ended{}, errors.Join(err, r.discard())
	case r.suspended != nil && r.suspended() != nil:
	case lapsed(ctx):
		err = r.end(r.Ending(delivery.Blocked, "A grant that the run held was revoked. pawl resume carries on without it."))
	case ctx.Err() != nil, errors.Is(err, ErrDeclined):
		err = r.end(r.Ending(delivery.Cancelled, cancelled))
	case isBlocked:
		err = r.end(r.Ending(delivery.Blocked, r.engine.redactor(r.settings).String(blocked.Error())))
	}
	if err != nil {
		return delivery.Ended{}, err
	}
	return *r.Ended, nil
}

// prepare opens what the steps work with.
func (r *Run) prepare(ctx context.Context) (err error) {
	r.purse.Max = r.Limits.MaxCost
	if r.Contexts > 0 {
		if r.purse.Spending, err = agent.Spent(r.Journal(), journal.Query{Run: r.ID}); err != nil {
			return err
		}
	}
	if !r.nested {
		free, err := gate.Slot(ctx, r.engine.Places, r.Limits.Runs, func() {
			r.tell(notice("queue", "waiting for one of %d runs on this machine to end", r.Limits.Runs))
		})
		if err != nil {
			return err
		}
		r.closers = append(r.closers, free)
	}
	if err = r.openGate(); err == nil && r.Baseline != nil {
		err = r.adopt(workspace.Reopen(ctx, r.gate, r.thread))
	}
	if err != nil {
		return err
	}
	return r.cast()
}

func (r *Run) openGate() (err error) {
	if err := gate.Publish(r.Dir(), func(gate.Folder) error { return nil }); err != nil {
		return err
	}
	a := r.engine.authority(r.settings)
	a.Run, a.Workspace, a.RunDir, a.Grants, a.Limits = r.ID, r.Workspace, r.Dir(), r.grants, r.Limits
	a.Masks = slices.Concat(a.Masks, r.Origin.Masks)
	if r.HeadStart == nil {
		r.HeadStart = gate.Begin(r.Workspace)
	}
	r.gate, err = r.HeadStart.Finish(a, r.engine.redactor(r.settings))
	if err == nil {
		r.closers = append(r.closers, r.gate.Close)
	}
	return err
}

// discard leaves no trace of a run that has done nothing.
func (r *Run) discard() error { return errors.Join(gate.Discard(r.Dir()), r.claim.Forget()) }

// adopt makes a workspace that has just been opened the run's own.
func (r *Run) adopt(w *workspace.Workspace, err error) error {
	if err != nil {
		return err
	}
	r.workspace, r.closers = w, append(r.closers, func() error { w.Close(); return nil })
	r.checker, err = check.Open(w.Gate(), w, r.thread.Fork(check.Sender))
	return err
}

// record commits facts, and takes in all that the journal has gained.
func (r *Run) record(thread *journal.Thread, facts ...event.Fact) error {
	if err := thread.Record(facts...); err != nil {
		return err
	}
	if err := r.Refresh(); err != nil {
		return err
	}
	for ; r.told < len(r.Ledger); r.told++ {
		r.tell(r.Ledger[r.told])
	}
	return nil
}
