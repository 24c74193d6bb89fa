package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/rundir"
)

// Begin checks an order and records it. The caller must Close the run.
func (e *Engine) Begin(o Order) (*Run, error) {
	settings, err := e.Settings(o.Workspace)
	if err != nil {
		return nil, err
	}
	secrets := e.redactor(settings, o.Workspace)
	request, err := e.request(o, settings, secrets)
	if err != nil {
		return nil, err
	}
	origin, err := e.origin(o, settings, secrets)
	if err != nil {
		return nil, err
	}
	run := journal.Run{ID: cmp.Or(o.id, event.RunID(slug(request.Task)+"-"+stamp(time.Now()))), Workspace: o.Workspace}
	claim, err := e.Journal.Begin(run, rundir.Request{Requested: request, Origin: origin}, leases(request, o.Workspace)...)
	if err != nil {
		return nil, leaseHeld(err)
	}
	for _, path := range leases(request, o.Workspace) {
		err = errors.Join(err, claim.Thread(event.Runtime).Record(gate.Leased{Path: path, Holder: claim.ID}))
	}
	record, loading := rundir.Load(e.Journal, claim.Run)
	if err = errors.Join(err, loading); err != nil {
		claim.Release()
		return nil, err
	}
	return e.newRun(claim, record, settings), nil
}

// Resume takes up a run that no process holds. The caller must Close it.
func (e *Engine) Resume(record *rundir.Record, choices Choices) (*Run, error) {
	if remote, err := e.Journal.Remote(record.ID); err != nil || remote.Address != "" && !record.Final(record.Terms) {
		return nil, cmp.Or(err, event.Usagef("%s belongs to the fleet at %s; pawl resume sends it back there", record.ID, remote.Address))
	}
	r, err := e.takeOver(record, config.Settings{})
	if err != nil {
		return nil, err
	}
	if err := r.resume(choices); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Run) resume(choices Choices) (err error) {
	terms := choices.over(r.Terms, r.Roles())
	if r.Final(terms) {
		return nil
	}
	// The project's settings were taken at the start, and the run may have edited them.
	if r.settings, err = config.User(r.engine.Places); err != nil {
		return err
	}
	if err := r.engine.vetTerms(terms, r.settings); err != nil {
		return err
	}
	if err := r.holdAgain(); err != nil {
		return err
	}
	return r.record(r.thread, delivery.Resumed{Terms: terms, Release: choices.Grants.Has(policy.Release)})
}

// takeOver claims a run that no process holds. The caller must Close it.
func (e *Engine) takeOver(record *rundir.Record, s config.Settings) (*Run, error) {
	claim, err := e.Journal.Claim(record.Run)
	if errors.Is(err, journal.ErrClaimed) {
		return nil, &event.BlockedError{Missing: fmt.Sprintf("%s is still running", record.ID), Remedy: "follow it with pawl log -f, or end it with pawl cancel"}
	}
	if err != nil {
		return nil, err
	}
	if err := record.Refresh(); err != nil { // It may have moved before the claim.
		claim.Release()
		return nil, err
	}
	return e.newRun(claim, record, s), nil
}

func stamp(t time.Time) string { return t.UTC().Format("20060102T150405Z") }

// slug returns the first words of a task, fit for a file name.
func slug(task string) string {
	words := strings.FieldsFunc(strings.ToLower(task[:min(len(task), 200)]), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	name := strings.Join(words[:min(len(words), 5)], "-")
	return cmp.Or(strings.TrimRight(name[:min(len(name), 40)], "-"), "run")
}
