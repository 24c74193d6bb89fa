package engine

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"pawl/internal/brief"
	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/ladder"
	"pawl/internal/policy"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// A House is the terms on which a machine drives other people's runs.
type House struct {
	State  string        // in place of the user's own state folder, which its runs cannot see
	Grants policy.Grants // beyond those of the user's settings
	// Release is what a brief's [release] table may name, beside the grants that roles have.
	Release policy.Grants
	Masks   []string
	Runs    int // at once
}

// Vet refuses settings under which a machine cannot drive other people's runs.
func (h House) Vet(s config.Settings) error {
	if s.Allow.Has(policy.Release) || s.Allow.Has(policy.Commit) || h.Grants.Has(policy.Commit) {
		return event.Usagef("a worker has no repository to commit in, and releases only with pawl worker --allow release; take those two out of its other grants")
	}
	return nil
}

// A Guest is the engine of one run of somebody else's. It has this user's keys,
// settings and ledger of grants, and a journal that holds nothing but that run.
type Guest struct {
	*Engine
	house House
	dir   string
}

// Host returns a guest whose journal and run directory are in dir. Close it.
func (e *Engine) Host(h House, dir string) (*Guest, error) {
	j, err := journal.OpenTransient(filepath.Join(dir, "journal"))
	if err != nil {
		return nil, err
	}
	guest := &Engine{Journal: j, Places: e.Places, Environ: e.Environ, grants: e.grants, asks: ladder.Open(j)}
	guest.Places.State, h.Masks = h.State, append(slices.Clip(h.Masks), e.Places.State)
	return &Guest{guest, h, dir}, nil
}

// Take begins the order as the run id, or resumes that if the journal has it.
// The run gets this machine's grants and no others: those of the order and of its
// brief must be among them, and only a release needs the order's word too.
// release means that this word is new, and not one that an earlier process has acted on.
func (g *Guest) Take(id event.RunID, o Order, release bool) (*Run, error) {
	settings, err := config.User(g.Places)
	if err == nil {
		err = g.house.Vet(settings)
	}
	if err != nil {
		return nil, err
	}
	grants := slices.Concat(settings.Allow, g.house.Grants)
	record, missing := g.Find(string(id))
	plan := o.Brief
	if missing == nil {
		plan = cmp.Or(record.Frozen, plan)
	}
	if err := cmp.Or(among(o.Choices.Grants, grants, "--allow"), g.house.vetRelease(plan, grants)); err != nil {
		return nil, err
	}
	if plan == nil || !o.Choices.Grants.Has(policy.Release) { // What a planner has yet to write cannot be vetted.
		grants, release = slices.DeleteFunc(grants, func(g policy.Grant) bool { return g.Kind == policy.Release }), false
	}
	o.Choices.MaxCost = within(o.Choices.MaxCost, settings.Limits.MaxCost)
	var run *Run
	if missing != nil {
		o.id, o.Choices.Grants = id, grants
		run, err = g.Begin(o)
	} else {
		record.Grants = grants
		if !release {
			o.Choices.Grants = nil
		}
		record.Limits.MaxCost = cmp.Or(within(record.Limits.MaxCost, settings.Limits.MaxCost), settings.Limits.MaxCost)
		record.RunsDir = g.dir
		run, err = g.Resume(record, o.Choices)
	}
	if err != nil {
		return nil, err
	}
	run.RunsDir, run.Limits.Runs = g.dir, g.house.Runs
	holdSteps(&run.Limits, settings.Limits)
	run.settings.Masks = slices.Concat(run.settings.Masks, g.house.Masks)
	return run, nil
}

// among blocks a run that asks for what flag has not granted. A path must be the
// very one, since naming a masked file beneath a granted folder would unmask it.
func among(asked, granted policy.Grants, flag string) error {
	for _, grant := range asked {
		if !slices.Contains(granted, grant) {
			return &event.BlockedError{
				Missing: "it does not grant " + grant.String() + ", and a submitter cannot",
				Remedy:  "its operator can, with pawl worker " + flag,
			}
		}
	}
	return nil
}

// vetRelease holds the access of b's release, if there is one, to the house's terms.
func (h House) vetRelease(b *brief.Brief, grants policy.Grants) error {
	if b == nil || b.Release == nil {
		return nil
	}
	access, err := b.Release.Access()
	return cmp.Or(err, among(access, slices.Concat(grants, h.Release), "--allow-release"))
}

// holdSteps takes back what a submitter's flags or project have added to the
// steps that own gives a role.
func holdSteps(l *policy.Limits, own policy.Limits) {
	l.StintSteps, l.Stints, l.StintTime = min(l.StintSteps, own.StintSteps), min(l.Stints, own.Stints), min(l.StintTime, own.StintTime)
	if l.MaxSteps == 0 || l.MaxSteps >= cmp.Or(own.MaxSteps, own.StintSteps*own.Stints) {
		l.MaxSteps = own.MaxSteps
	}
}

// within lowers a choice to a cap. Zero is no choice, and no cap.
func within[N int | float64](choice, limit N) N { return min(choice, cmp.Or(limit, choice)) }

// Unpack makes dir hold a parcel, with what the run has done to it so far, and
// returns what of that no snapshot holds.
func (g *Guest) Unpack(ctx context.Context, id event.RunID, parcel workspace.Parcel, dir string, get func(tree.Hash) ([]byte, error)) ([]tree.Path, error) {
	if err := parcel.Unpack(ctx, gate.Authority{Workspace: dir, Environ: g.Environ, Grants: g.house.Grants}, get); err != nil {
		return nil, err
	}
	history, err := workspace.Load(g.Journal, id)
	if errors.Is(err, workspace.ErrNoBaseline) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return history.Rebuild(dir)
}
