package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"pawl/internal/config"
	"pawl/internal/grant"
	"pawl/internal/packages"
	"pawl/internal/policy"
	"pawl/internal/tree"
)

// Shelf returns the user's packages. Close it if any of them has run.
func (e *Engine) Shelf(s config.Settings) *packages.Shelf {
	return packages.Open(e.Journal, e.grants, e.authority(s), e.redactor(s))
}

// Survey brings the ledger up to the user's packages and agents as they now are,
// and says what is wrong with the packages that are broken.
func (e *Engine) Survey() (broken []error, err error) {
	settings, err := config.User(e.Places)
	if err != nil {
		return nil, err
	}
	for name, agent := range settings.Agents {
		if _, err := e.declareAgent(name, agent); err != nil {
			return nil, err
		}
	}
	return e.Shelf(settings).Scan()
}

// declareAgent pins an agent's grants to its settings, which are its code.
func (e *Engine) declareAgent(name string, a config.Agent) (grant.Account, error) {
	return e.grants.Declare(grant.Agent(name), tree.Sum(fmt.Appendf(nil, "%q", a)), a.Request)
}

// projectHolder names a workspace in the ledger.
func projectHolder(workspace string) grant.Holder {
	return grant.Holder(fmt.Sprintf("project/%s-%s", slug(filepath.Base(workspace)), tree.Sum([]byte(workspace)).Short()))
}

// holder is whom the run's requests are filed for.
func (r *Run) holder() grant.Holder {
	if r.Origin.Agent != "" {
		return grant.Agent(r.Origin.Agent)
	}
	return grant.Run(r.ID)
}

// authorize adds to the user's own grants what a human has approved for the run,
// its agent or its project. The context ends if any of that is revoked.
func (r *Run) authorize(ctx context.Context) (context.Context, error) {
	r.grants = slices.Clone(r.Grants)
	var holders []grant.Holder
	if r.Origin.Agent != "" || r.Baseline != nil { // A new run has asked for nothing.
		holders = append(holders, r.holder())
	}
	if r.Origin.Asks {
		holders = append(holders, projectHolder(r.Workspace))
	}
	for _, holder := range holders {
		account, err := r.engine.grants.Account(holder)
		if err != nil {
			return ctx, err
		}
		if pending := account.In(grant.Pending); len(pending) > 0 {
			r.tell(notice("grants", "without %v, which pawl approve %s would allow", pending, holder.Name()))
		}
		if approved := account.In(grant.Approved); len(approved) > 0 {
			var stop func()
			ctx, stop = r.engine.grants.Guard(ctx, account)
			r.grants, r.closers = append(r.grants, approved...), append(r.closers, func() error { stop(); return nil })
		}
	}
	return ctx, nil
}

// request files what the run was refused, and returns a line for the model.
func (r *Run) request(why string, grants policy.Grants) (string, error) {
	if len(grants) == 0 {
		return "", nil
	}
	pending, err := r.engine.grants.Request(r.holder(), r.gate.Secrets.String(why), grants...)
	if len(pending) == 0 || err != nil {
		return "", err
	}
	r.tell(notice("grants", "refused %v; pawl approve %s allows that from the next resume on", pending, r.holder().Name()))
	return fmt.Sprintf("\n[pawl: %v is filed as a request. If you cannot do without it, ask_human to run: pawl approve %s]", pending, r.holder().Name()), nil
}

func lapsed(ctx context.Context) bool { return errors.Is(context.Cause(ctx), grant.ErrLapsed) }
