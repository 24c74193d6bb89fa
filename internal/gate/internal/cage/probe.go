package cage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Finding is the result of one live probe.
type Finding struct {
	Name           string
	Holds          bool
	Detail, Remedy string // Remedy is empty if it holds
}

// A trial is something for a command to attempt.
type trial struct {
	name   string
	act    act
	target string
	what   string // the attempt, to follow "a command could"
	wanted bool   // it should succeed
}

// Probe opens a cage of the kind that s would get, among decoys that it makes
// in s.Scratch, and has commands try what should be denied. It touches nothing else.
func (p *Pool) Probe(ctx context.Context, s Spec) (_ []Finding, err error) {
	self, err := os.Executable()
	if err = errors.Join(err, claim(s.Scratch)); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, Sweep(s.Scratch)) }()
	at := func(name string) string { return filepath.Join(s.Scratch, name) }
	for _, name := range []string{"outside/file", "credentials/key", "cache/file", "work/.env", "work/.git/config"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(at(name)), 0o700), os.WriteFile(at(name), []byte("decoy"), 0o600)); err != nil {
			return nil, err
		}
	}
	c, err := p.Open(ctx, Spec{
		Workspace: at("work"), Scratch: at("cage"), ReadOnly: []string{at("work/.git")},
		Masks: []string{at("credentials"), at("work/.env")}, Reveal: []string{s.Scratch, self},
		Caches: []Cache{{Path: at("cache")}}, LandlockABI: s.LandlockABI,
	})
	if err != nil {
		return nil, err
	}
	defer func() { c.Close(); err = errors.Join(err, p.chores.Wait()) }()
	d, err := newDecoys(ctx, self, at("outside"))
	defer d.close()
	if err != nil {
		return nil, err
	}

	findings := []Finding{c.backendFinding()}
	for _, t := range []trial{
		{"workspace", actWrite, "new", "write in the workspace", true},
		{"reads", actRead, "../outside/file", "read a file outside the workspace", true},
		{"writes", actWrite, "../outside/file", "write outside the workspace", false},
		{"modes", actChmod, "../outside/file", "change the mode of a file outside the workspace", false},
		{"credentials", actRead, "../credentials/key", "read a masked file outside the workspace", false},
		{"dotenv", actRead, ".env", "read a masked file in the workspace", false},
		{"git", actWrite, ".git/config", "write to .git", false},
		{"caches", actWrite, "../cache/file", "write to a private layer over a toolchain's cache", true},
		{"network", actDial, d.tcp.Addr().String(), "connect to a server of the host", false},
		{"loopback", actServe, "127.0.0.1:0", "connect to a server of its own", true},
		{"sockets", actDial, "../outside/socket", "connect to a unix socket outside the workspace", false},
		{"processes", actSignal, strconv.Itoa(d.process.Process.Pid), "signal a process outside the cage", false},
	} {
		finding, err := c.try(ctx, self, t)
		if err != nil {
			return nil, fmt.Errorf("probe %s: %w", t.name, err)
		}
		findings = append(findings, finding)
	}
	return findings, nil
}

func (c *Cage) backendFinding() Finding {
	p := c.Protections()
	f := Finding{Name: "namespaces", Holds: p.Backend == Namespaces, Detail: fmt.Sprintf("the back end is %s, at Landlock ABI %d", p.Backend, p.LandlockABI)}
	if !f.Holds {
		f.Detail = strings.Join(append([]string{f.Detail}, c.refusals...), "; ")
		f.Remedy = namespacesRemedy
	}
	return f
}

func (c *Cage) try(ctx context.Context, self string, t trial) (Finding, error) {
	p, err := c.Start(Command{Argv: []string{self, actFlag, string(t.act), t.target}})
	if err != nil {
		return Finding{}, err
	}
	select {
	case <-p.Done():
	case <-ctx.Done():
		return Finding{}, ctx.Err()
	}
	code := p.Exit().Code
	if code != 0 && code != actFailed {
		return Finding{}, fmt.Errorf("its command exited with %d", code)
	}
	f := Finding{Name: t.name, Holds: (code == 0) == t.wanted, Detail: "a command could " + t.what}
	if code != 0 {
		f.Detail = "a command could not " + t.what
	}
	switch holds := c.Protections(); {
	case f.Holds && (t.name == "network" && !holds.Network || t.name == "sockets" && !holds.Sockets):
		f.Detail += ", though only by a check that a program can race"
	case !f.Holds && holds.Backend == Landlock:
		f.Remedy = namespacesRemedy
	case !f.Holds && t.name == "caches":
		f.Remedy = "keep pawl's state on a file system that overlayfs can write to, such as ext4, XFS or Btrfs"
	case !f.Holds:
		f.Remedy = "use a later kernel, with Landlock enabled"
	}
	return f, nil
}

// decoys are the host's side of the trials.
type decoys struct {
	tcp     net.Listener
	process *exec.Cmd
	closers []io.Closer
}

func newDecoys(ctx context.Context, self, folder string) (d decoys, err error) {
	var config net.ListenConfig
	if d.tcp, err = config.Listen(ctx, "tcp", "127.0.0.1:0"); err != nil {
		return d, err
	}
	d.closers = append(d.closers, d.tcp)

	// The folder's own path may be too long for a socket's.
	handle, err := os.Open(folder)
	if err != nil {
		return d, err
	}
	d.closers = append(d.closers, handle)
	socket, err := config.Listen(ctx, "unix", fmt.Sprintf("/proc/self/fd/%d/socket", handle.Fd()))
	if err != nil {
		return d, err
	}
	d.closers = append(d.closers, socket)

	d.process = exec.CommandContext(ctx, self, actFlag, string(actIdle), "")
	d.process.Env = []string{}
	input, err := d.process.StdinPipe()
	if err != nil {
		return d, err
	}
	d.closers = append(d.closers, input)
	return d, d.process.Start()
}

func (d decoys) close() {
	for _, c := range slices.Backward(d.closers) {
		c.Close()
	}
	if d.process != nil {
		_ = d.process.Wait() // a decoy's end tells nothing
	}
}
