package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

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
	Masks  []string
	Runs   int // at once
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
// The run gets this machine's grants and no others: those of the order must be
// among them, and only a release needs the order's word too. release means that
// this word is new, and not one that an earlier process has acted on.
func (g *Guest) Take(id event.RunID, o Order, release bool) (*Run, error) {
	settings, err := config.User(g.Places)
	if err == nil {
		err = g.house.Vet(settings)
	}
	if err != nil {
		return nil, err
	}
	grants := slices.Concat(settings.Allow, g.house.Grants)
	for _, asked := range o.Choices.Grants {
		if !slices.Contains(grants, asked) {
			return nil, &event.BlockedError{
				Missing: "it does not grant " + asked.String() + ", and a submitter cannot",
				Remedy:  "its operator can, with pawl worker --allow",
			}
		}
	}
	if !o.Choices.Grants.Has(policy.Release) {
		grants = slices.DeleteFunc(grants, func(g policy.Grant) bool { return g.Kind == policy.Release })
	}
	o.Choices.MaxCost, o.Choices.MaxSteps = within(o.Choices.MaxCost, settings.Limits.MaxCost), within(o.Choices.MaxSteps, settings.Limits.MaxSteps)
	var run *Run
	if record, missing := g.Find(string(id)); missing != nil {
		o.id, o.Choices.Grants = id, grants
		run, err = g.Begin(o)
	} else {
		if record.Grants = grants; !release {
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
	run.settings.Masks = slices.Concat(run.settings.Masks, g.house.Masks)
	return run, nil
}

// within lowers a choice to a cap. Zero is no choice, and no cap.
func within[N int | float64](choice, limit N) N { return min(choice, cmp.Or(limit, choice)) }

// Then returns c with later choices laid over it. Of its grants only a release
// stays, since a run that has been authorized remains so.
func (c Choices) Then(later Choices) Choices {
	roles := map[policy.Role]string{}
	if later.Model == "" {
		maps.Copy(roles, c.Roles)
	}
	maps.Copy(roles, later.Roles)
	release := slices.DeleteFunc(slices.Clone(c.Grants), func(g policy.Grant) bool { return g.Kind != policy.Release })
	c.Model, c.Roles, c.Grants = cmp.Or(later.Model, c.Model), roles, slices.Concat(release, later.Grants)
	c.MaxSteps, c.MaxCost = cmp.Or(later.MaxSteps, c.MaxSteps), cmp.Or(later.MaxCost, c.MaxCost)
	return c
}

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
