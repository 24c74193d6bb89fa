//go:build linux

package cage

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pawl/internal/event"
	"pawl/internal/gate/internal/gatetest"
)

// A kind is a back end on some kernel.
type kind struct {
	name    string
	backend Backend
	abi     int
}

var (
	mounting    = []kind{{"namespaces", Namespaces, 0}, {"namespaces-abi4", Namespaces, 4}}
	landlocking = []kind{{"landlock", Landlock, 0}, {"landlock-abi4", Landlock, 4}}
	every       = slices.Concat(mounting, landlocking)
)

// A world is a home, a workspace, a state folder and a bystander's folder.
type world struct {
	testing.TB
	*Cage
	kind kind
	pool *Pool // made by the first call of tryOpen
	root string
	spec Spec
}

// newWorld builds in /var/tmp unless told otherwise: the cage hides /tmp, so
// there most guards would pass without doing anything.
func newWorld(t testing.TB, k kind, base ...string) *world {
	root, err := os.MkdirTemp(append(base, "/var/tmp")[0], "cage") //nolint:usetesting // The place matters.
	must(t, err)
	t.Cleanup(func() { must(t, Sweep(root)) })
	root, err = filepath.EvalSymlinks(root)
	must(t, err)
	self, err := os.Executable()
	must(t, err)
	w := &world{TB: t, kind: k, root: root}
	w.spec = Spec{
		Workspace: w.at("work"), Scratch: w.at("state/cage"), Masks: []string{w.at("state")}, Reveal: []string{self},
		Env:         []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + w.at("home"), "ROOT=" + root, "SELF=" + self, "LC_ALL=C"},
		LandlockABI: k.abi,
	}
	for _, name := range []string{"work/file", "outside/file", "home/file", "state/journal"} {
		w.put(name, "old")
	}
	return w
}

// each runs test in a world of each kind.
func each(t *testing.T, kinds []kind, test func(w *world)) {
	t.Parallel()
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, k))
		})
	}
}

var must = gatetest.Must

// eachPlace is each for every kind, in and out of the folder that the cage hides.
func eachPlace(t *testing.T, test func(w *world)) {
	t.Parallel()
	for _, k := range every {
		for _, base := range []string{"/var/tmp", "/tmp"} {
			t.Run(k.name+base, func(t *testing.T) {
				t.Parallel()
				test(newWorld(t, k, base))
			})
		}
	}
}

func (w *world) need(program string) {
	w.Helper()
	for _, folder := range []string{"/usr/local/bin/", "/usr/bin/", "/bin/"} {
		if _, err := exec.LookPath(folder + program); err == nil {
			return
		}
	}
	gatetest.Lack(w, program, "is not installed")
}

func (w *world) mounts() bool { return w.kind.backend == Namespaces }

func (w *world) at(name string) string { return filepath.Join(w.root, name) }

func (w *world) paths(names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, w.at(name))
	}
	return paths
}

func (w *world) put(name, content string) {
	w.Helper()
	must(w, os.MkdirAll(filepath.Dir(w.at(name)), 0o755))
	must(w, os.WriteFile(w.at(name), []byte(content), 0o644))
}

// replace swaps a file for a new one, as editors do.
func (w *world) replace(name, content string) {
	w.Helper()
	w.put(name+".new", content)
	must(w, os.Rename(w.at(name+".new"), w.at(name)))
}

func (w *world) holds(name, want string) {
	w.Helper()
	if got, err := os.ReadFile(w.at(name)); err != nil || string(got) != want {
		w.Errorf("the host's %s = %q, %v; want %q", name, got, err, want)
	}
}

func (w *world) lacks(name string) {
	w.Helper()
	if _, err := os.Lstat(w.at(name)); err == nil {
		w.Errorf("the host has %s", name)
	}
}

func (w *world) tryOpen(ctx context.Context) (*Cage, error) {
	if w.pool == nil {
		w.pool = NewPool(w.spec.Workspace)
		w.Cleanup(func() { must(w, w.pool.Close()) })
		if err := w.pool.Restrict(w.kind.backend); err != nil {
			return nil, err
		}
	}
	return w.pool.Open(ctx, w.spec)
}

// close also waits until the scratch folder is gone.
func (w *world) close() {
	w.Helper()
	w.Close()
	must(w, w.pool.chores.Wait())
}

func (w *world) open() {
	w.Helper()
	c, err := w.tryOpen(w.Context())
	if errors.As(err, new(*event.BlockedError)) {
		gatetest.Lack(w, err)
	}
	must(w, err)
	w.Cage = c
	w.Cleanup(c.Close)
}

// host runs a script in the workspace, outside any cage.
func (w *world) host(script string) string {
	w.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = w.spec.Workspace, w.spec.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// pipe returns a pipe whose reader gives up in the end. The caller closes the writer.
func (w *world) pipe() (reader, writer *os.File) {
	w.Helper()
	reader, writer, err := os.Pipe()
	must(w, err)
	w.Cleanup(func() { reader.Close() })
	must(w, reader.SetReadDeadline(time.Now().Add(30*time.Second)))
	return reader, writer
}

// start returns a script's output, which ends when all its processes have.
func (w *world) start(script string) (*Process, *os.File) {
	w.Helper()
	r, pipe := w.pipe()
	defer pipe.Close()
	const prelude = `probe() { "$SELF" ` + actFlag + ` "$@"; }; `
	p, err := w.Start(Command{Argv: []string{"bash", "-ec", prelude + script}, Stdout: pipe, Stderr: pipe})
	must(w, err)
	return p, r
}

func (w *world) drain(r io.Reader) string {
	w.Helper()
	out, err := io.ReadAll(r)
	must(w, err)
	return strings.TrimSpace(string(out))
}

// line waits for a line of output, and reads no further.
func (w *world) line(r io.Reader) string {
	w.Helper()
	var line []byte
	for b := []byte{0}; ; line = append(line, b[0]) {
		_, err := io.ReadFull(r, b)
		must(w, err)
		if b[0] == '\n' {
			return string(line)
		}
	}
}

func (w *world) run(script string) (string, int) {
	w.Helper()
	p, r := w.start(script)
	return w.drain(r), p.Exit().Code
}

func (w *world) allows(scripts ...string) {
	w.Helper()
	for _, script := range scripts {
		if out, code := w.run(script); code != 0 {
			w.Errorf("%s: exit %d\n%s", script, code, out)
		}
	}
}

func (w *world) prints(script, want string) {
	w.Helper()
	if out, code := w.run(script); code != 0 || out != want {
		w.Errorf("%s: exit %d with %q; want %q", script, code, out, want)
	}
}

// denies checks that each script fails, and names one of the reasons.
func (w *world) denies(reasons []syscall.Errno, scripts ...string) {
	w.Helper()
next:
	for _, script := range scripts {
		out, code := w.run(script)
		for _, reason := range reasons {
			if code != 0 && strings.Contains(strings.ToLower(out), reason.Error()) {
				continue next
			}
		}
		w.Errorf("%s: exit %d with %q; want one of %q", script, code, out, reasons)
	}
}

var (
	forbidden   = []syscall.Errno{syscall.EACCES, syscall.EPERM}
	unwritable  = []syscall.Errno{syscall.EACCES, syscall.EROFS, syscall.EBUSY, syscall.EXDEV}
	unreachable = []syscall.Errno{syscall.ECONNREFUSED, syscall.EACCES, syscall.ENOENT, syscall.EPERM}
	unreadable  = []syscall.Errno{syscall.EACCES, syscall.ENOENT}
)
