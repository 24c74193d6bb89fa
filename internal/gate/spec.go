package gate

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"

	"pawl/internal/gate/internal/cage"
	"pawl/internal/gate/internal/gocache"
	"pawl/internal/policy"
	"pawl/internal/secret"
	"pawl/internal/toolchain"
)

// cages counts those opened so far. A run may have more than one gate.
var cages atomic.Int64

// commonSpec returns what all the cages of a run have in common, with every
// granted path in Write and Reveal.
func (g *Gate) commonSpec() cage.Spec {
	reads := g.granted(policy.Read)
	s := cage.Spec{
		Workspace: g.Workspace, Write: g.granted(policy.Write), Reveal: reads,
		Env:          toolchain.Env(g.Environ, g.Grants.Values(policy.Env), reads...),
		MaxProcesses: g.Limits.Processes, MaxMemory: cmp.Or(g.Limits.Memory, memory()/4*3),
	}
	downloads := slices.Contains(g.Grants.Values(policy.Net), policy.Registries)
	if !downloads {
		s.Env = append(s.Env, toolchain.OfflineEnv()...)
	}
	for _, cache := range toolchain.Caches(g.Places.Home, Getenv(g.Environ), downloads) {
		s.Caches = append(s.Caches, cage.Cache(cache))
	}
	return s
}

// granted returns where the grants of one kind lead. None opens pawl's state.
func (g *Gate) granted(kind policy.GrantKind) (paths []string) {
	state := resolve(g.Places.State)
	for _, path := range g.Grants.Values(kind) {
		if path = g.follow(path); !policy.Within(path, state) || policy.Within(path, g.Workspace) {
			paths = append(paths, path)
		}
	}
	return paths
}

// follow removes the links from a path, except those that a role could have made.
func (g *Gate) follow(path string) string {
	if filepath.Dir(path) == path {
		return path
	}
	parent := g.follow(filepath.Dir(path))
	writable := func(root string) bool { return policy.Within(parent, resolve(root)) }
	if path = filepath.Join(parent, filepath.Base(path)); policy.Within(parent, g.Workspace) || slices.ContainsFunc(g.Grants.Values(policy.Write), writable) {
		return path
	}
	return resolve(path)
}

// resolve removes the links from a path, if it exists.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// spec returns the Spec of the next cage. Credentials are looked for anew.
func (g *Gate) spec(fence Fence) cage.Spec {
	s := g.common()
	reads := s.Reveal
	s.View, s.ReadOnly, s.Masks = fence.View, slices.Compact(slices.Sorted(slices.Values(fence.ReadOnly))), []string{g.Places.State}
	s.Scratch = filepath.Join(scratch(g.Places, g.Run), strconv.FormatInt(cages.Add(1), 10))
	for _, mask := range slices.Concat(secret.Paths(g.Places.Home, Getenv(g.Environ)), g.Masks, fence.Secret) {
		if len(reads) > 0 && slices.Contains(reads, g.follow(mask)) {
			s.ReadOnly = append(s.ReadOnly, mask)
		} else {
			s.Masks = append(s.Masks, mask)
		}
	}
	void := func(path string) bool { return policy.Within(path, g.Workspace) || resolve(path) != path }
	s.Reveal, s.Write = slices.DeleteFunc(slices.Clone(reads), void), slices.DeleteFunc(slices.Clone(s.Write), void)
	if g.RunDir != "" {
		s.Reveal = append(s.Reveal, g.RunDir)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	s.Seed = g.seed
	return s
}

// makeshifts returns the variables that make up for the mounts that c lacks.
func (g *Gate) makeshifts(s cage.Spec, c *cage.Cage) []string {
	temp, _ := c.Temp()
	env := toolchain.TempEnv(temp, s.Env)
	if c.Protections().Backend != cage.Landlock || Getenv(s.Env)("GOCACHEPROG") != "" {
		return env
	}
	self, err := os.Executable()
	shared := g.goCache()
	// A role that could replace the program could forge another cage's test results.
	if err != nil || shared == "" || g.exposed(self) {
		return env
	}
	return append(env, gocache.Env(self, shared)...)
}
