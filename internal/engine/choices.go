package engine

import (
	"cmp"
	"maps"
	"slices"

	"pawl/internal/delivery"
	"pawl/internal/policy"
	"pawl/internal/rundir"
)

// Choices are the user's word over their settings. A zero field says nothing.
type Choices struct {
	Model    string
	Roles    map[policy.Role]string
	Grants   policy.Grants
	MaxSteps int
	MaxCost  float64
}

// None reports whether c says nothing.
func (c Choices) None() bool {
	return c.Model == "" && len(c.Roles) == 0 && len(c.Grants) == 0 && c.MaxSteps == 0 && c.MaxCost == 0
}

// Final reports whether a run has a result that resuming it with c cannot change.
func (c Choices) Final(r *rundir.Record) bool { return r.Final(c.over(r.Terms, r.Roles())) }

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

// over returns t with c laid over it, and a model for just these roles.
func (c Choices) over(t delivery.Terms, roles []policy.Role) delivery.Terms {
	models := map[policy.Role]string{}
	for _, role := range roles {
		models[role] = cmp.Or(c.Roles[role], c.Model, t.Models[role])
	}
	t.Models, t.Grants = models, slices.Clone(t.Grants)
	for _, grant := range c.Grants {
		if !slices.Contains(t.Grants, grant) {
			t.Grants = append(t.Grants, grant)
		}
	}
	t.Limits.MaxSteps, t.Limits.MaxCost = cmp.Or(c.MaxSteps, t.Limits.MaxSteps), cmp.Or(c.MaxCost, t.Limits.MaxCost)
	return t
}
