//go:build linux

package gate

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate/internal/cage"
	"pawl/internal/gate/internal/gatetest"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/secret"
)

var (
	must     = gatetest.Must
	backends = []string{string(cage.Namespaces), string(cage.Landlock)}
)

// A world is a home, a workspace and a bystander's folder, with a run in them.
type world struct {
	testing.TB
	Authority
	root    string
	secrets *secret.Redactor
	gate    *Gate // made by the first call of open
	thread  *journal.Thread
}

// newWorld builds in base. The cage hides /tmp, so there most guards would pass
// without doing anything.
func newWorld(t testing.TB, backend, base string) *world {
	root, err := os.MkdirTemp(base, "gate") //nolint:usetesting // The place matters.
	must(t, err)
	t.Cleanup(func() { must(t, cage.Sweep(root)) })
	root, err = filepath.EvalSymlinks(root)
	must(t, err)
	w := &world{TB: t, root: root, secrets: secret.NewRedactor()}
	w.Authority = Authority{
		Run: "test", Workspace: w.at("work"), RunDir: w.at("home/.local/state/pawl/runs/test"),
		Places:  config.Places{Home: w.at("home"), State: w.at("home/.local/state/pawl")},
		Environ: []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + w.at("home"), "LC_ALL=C"},
		Limits:  policy.DefaultLimits(), Backend: backend,
	}
	for _, name := range []string{"work/file", "outside/file", "home/.local/state/pawl/runs/test/brief"} {
		w.put(name, "old")
	}
	j, err := journal.Open(w.Places.State)
	must(t, err)
	t.Cleanup(func() { must(t, j.Close()) })
	w.thread = j.Thread(w.Run, event.Runtime)
	return w
}

// each runs test in a world of each back end.
func each(t *testing.T, test func(w *world)) {
	t.Parallel()
	for _, backend := range backends {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, backend, "/var/tmp"))
		})
	}
}

func (w *world) mounts() bool { return w.Backend == string(cage.Namespaces) }

func (w *world) at(name string) string { return filepath.Join(w.root, name) }

func (w *world) put(name, content string) {
	w.Helper()
	must(w, os.MkdirAll(filepath.Dir(w.at(name)), 0o755))
	must(w, os.WriteFile(w.at(name), []byte(content), 0o644))
}

// holds checks a file of the host. A missing one holds "".
func (w *world) holds(name, want string) {
	w.Helper()
	if got, _ := os.ReadFile(w.at(name)); string(got) != want {
		w.Errorf("the host's %s = %q; want %q", name, got, want)
	}
}

// bare runs a script in the workspace, outside any cage.
func (w *world) bare(script string) string {
	w.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = w.Workspace, w.Environ
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (w *world) allow(grants ...string) {
	w.Helper()
	for _, text := range grants {
		grant, err := policy.ParseGrant(text, w.root, w.Places.Home)
		must(w, err)
		w.Grants = append(w.Grants, grant)
	}
}

func (w *world) theGate() *Gate {
	w.Helper()
	if w.gate == nil {
		g, err := New(w.Authority, w.secrets)
		must(w, err)
		w.gate = g
		w.Cleanup(func() { must(w, g.Close()) })
	}
	return w.gate
}

// A desk is an open cage of a world.
type desk struct {
	testing.TB
	*Cage
}

func (w *world) open(fence Fence) desk {
	w.Helper()
	c, err := w.theGate().Cage(w.Context(), w.thread, fence)
	if errors.As(err, new(*event.BlockedError)) {
		gatetest.Lack(w, err)
	}
	must(w, err)
	w.Cleanup(func() { must(w, c.Close()) })
	return desk{w, c}
}

func (d desk) runFor(limit time.Duration, script string) (string, Exit) {
	d.Helper()
	output := NewOutput(1 << 16)
	exit, err := d.Run(d.Context(), Command{Argv: Bash("set -e; " + script), Stdout: output, Timeout: limit})
	must(d.TB, err)
	return strings.TrimSpace(string(output.Take())), exit
}

func (d desk) run(script string) (string, Exit) {
	d.Helper()
	return d.runFor(3*time.Minute, script)
}

func (d desk) prints(script, want string) {
	d.Helper()
	if got, exit := d.run(script); exit.Code != 0 || got != want {
		d.Errorf("%s: %+v with %q; want %q", script, exit, got, want)
	}
}

// fails checks that script fails, and says one of the reasons.
func (d desk) fails(script string, reasons ...string) {
	d.Helper()
	got, exit := d.run(script)
	for _, reason := range reasons {
		if exit.Code != 0 && strings.Contains(got, reason) {
			return
		}
	}
	d.Errorf("%s: %+v with %q; want one of %q", script, exit, got, reasons)
}

const (
	denied   = "Permission denied"
	readOnly = "Read-only file system"
)
