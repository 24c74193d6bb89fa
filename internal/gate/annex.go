package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/gate/internal/cage"
	"pawl/internal/journal"
	"pawl/internal/policy"
)

// An Annex is the cage of a program that serves a run and is no role: an outside
// agent, an MCP server or a hook. It has none of the run's grants, and it cannot
// write in the workspace, so the camera need not watch it. Its PATH lacks
// each folder that a role could plant a program in, and it inherits no other
// variable that names one. $PAWL_WORKSPACE names the workspace, if it sees that.
type Annex struct {
	Grants policy.Grants
	// Blind hides the workspace. Otherwise only Secret is hidden of it.
	Blind  bool
	Secret []string
	// Rewind, if not nil, keeps from the annex all that a role can write. In place
	// of the workspace it sees a copy, out of which Rewind takes the run's work.
	// What the run's grants make writable is hidden, unless its own grants name it.
	Rewind func(Folder) error
}

// Annex opens the cage of a. Its Dir is an empty folder that no other cage sees.
func (g *Gate) Annex(ctx context.Context, thread *journal.Thread, a Annex) (*Cage, error) {
	own := g.Authority
	own.Environ, own.Grants = g.hostEnv(), slices.DeleteFunc(slices.Clone(a.Grants), g.voidInAnnex)
	own.Workspace = filepath.Join(scratch(g.Places, g.Run), "a"+strconv.FormatInt(cages.Add(1), 10))
	if err := os.MkdirAll(own.Workspace, 0o700); err != nil {
		return nil, err
	}
	own.Workspace = resolve(own.Workspace)
	child := &Gate{Authority: own, Secrets: g.Secrets, pool: g.pool, goCache: g.goCache, registries: g.registries}
	spec, fence := child.commonSpec(), Fence{Secret: a.Secret}
	spec.Env = slices.DeleteFunc(spec.Env, func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		planted := func(path string) bool { return filepath.IsAbs(path) && g.exposed(path) }
		return name != "HOME" && !slices.Contains(a.Grants.Values(policy.Env), name) && slices.ContainsFunc(filepath.SplitList(value), planted)
	})
	switch {
	case a.Blind:
		fence.Secret = []string{g.Workspace}
	case a.Rewind != nil:
		shared := func(path string) bool {
			return slices.ContainsFunc(slices.Concat(spec.Write, spec.Reveal, []string{g.Workspace}), func(top string) bool { return policy.Within(path, top) })
		}
		spec.Copy, fence.Secret = g.Workspace, slices.Concat(a.Secret, slices.DeleteFunc(g.granted(policy.Write), shared))
	default:
		spec.Reveal = append(spec.Reveal, g.Workspace)
	}
	child.common = func() cage.Spec { return spec }
	c, err := child.Cage(ctx, thread, fence)
	if err != nil || a.Blind {
		return c, err
	}
	seen := g.Workspace
	if a.Rewind != nil {
		if err := a.Rewind(c.View()); err != nil {
			return nil, errors.Join(fmt.Errorf("take the run's work out of a copy of the workspace: %w", err), c.Close())
		}
		seen = c.cage.Copy()
	}
	c.extraEnv = append(c.extraEnv, WorkspaceVariable+"="+seen)
	return c, nil
}

// voidInAnnex reports whether a grant would let an annex write in the workspace,
// or passes through a link that a role could have made.
func (g *Gate) voidInAnnex(grant policy.Grant) bool {
	if grant.Kind != policy.Read && grant.Kind != policy.Write {
		return false
	}
	path := g.follow(grant.Value)
	return resolve(path) != path || grant.Kind == policy.Write && (policy.Within(path, g.Workspace) || policy.Within(g.Workspace, path))
}

// WorkspaceVariable tells the programs of an annex where they see the workspace.
const WorkspaceVariable = "PAWL_WORKSPACE"

// Workspace returns where the programs of an annex see the workspace.
func (c *Cage) Workspace() string { return Getenv(c.extraEnv)(WorkspaceVariable) }
