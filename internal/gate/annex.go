package gate

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/gate/internal/cage"
	"pawl/internal/gate/internal/egress"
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

// In returns the arguments that run argv in the folder dir.
func In(dir string, argv ...string) []string {
	return append(Bash(`cd -- "$0" && exec "$@"`), append([]string{dir}, argv...)...)
}

// Duplex returns the arguments that run argv for Converse, with its output on
// the socket of its input. What it prints on stderr goes to the command's Stdout.
func Duplex(argv ...string) []string {
	return append(Bash(`exec "$0" "$@" >&0`), argv...)
}

// Feed returns a Stdin that holds content and then ends. The caller closes it.
func Feed(content []byte) (*os.File, error) {
	r, w, err := os.Pipe()
	if err == nil {
		go func() {
			defer w.Close()
			_, _ = w.Write(content) // A program need not read it.
		}()
	}
	return r, err
}

// Installed reports whether the PATH in environ holds a program.
func Installed(environ []string, program string) bool {
	if filepath.IsAbs(program) {
		environ, program = []string{"PATH=" + filepath.Dir(program)}, filepath.Base(program)
	}
	return hostCommand(context.Background(), environ, "", program).Err == nil
}

// Call is the effect of a request to a server.
const Call Effect = "call"

// Perform records the intent to call target, has do call it, and stages the outcome.
func (c *Cage) Perform(target string, do func() error) error {
	if err := c.intend(Call, target); err != nil {
		return err
	}
	c.settle(c.gate.outcome(do()))
	return nil
}

// Listen returns a listener that the cage's commands reach at its Addr. Where
// the cage SharesPorts, so can any process of this machine.
func (c *Cage) Listen() (net.Listener, error) { return c.cage.Listen(0) }

// Client returns a client that reaches just what the cage's commands can: its
// proxy, and the ports of the host that were granted.
func (c *Cage) Client() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = func(r *http.Request) (*url.URL, error) {
		if host := r.URL.Hostname(); host == "localhost" || host == "127.0.0.1" {
			return nil, nil
		}
		return url.Parse(c.Proxy())
	}
	granted := hostPorts(c.gate.Grants.Values(policy.Port), c.gate.Grants.Values(policy.Net))
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		_, text, _ := net.SplitHostPort(address) // Then there is no number.
		port, err := strconv.Atoi(text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(granted, port) {
			return c.cage.Dial(ctx, port)
		}
		if err := c.attempt(egress.Attempt{Host: "localhost", Port: port, Allowed: true}); err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	return &http.Client{Transport: transport}
}
