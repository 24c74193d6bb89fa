//go:build linux

package cage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pawl/internal/event"
	"pawl/internal/gate/internal/gatetest"
)

func TestAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	gatetest.AgainAsUser(t, "")
}

func TestBadSpecs(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*world){
		"no cage back end":     func(w *world) { w.kind.backend = "none" },
		"needs absolute paths": func(w *world) { w.spec.Masks = []string{".env"} },
		"is not a folder":      func(w *world) { w.spec.Workspace = w.at("work/file") },
		"must be empty":        func(w *world) { w.spec.Scratch = w.at("outside") },
		"all of / writable":    func(w *world) { w.spec.Write = []string{"/"} },
	} {
		w := newWorld(t, kind{})
		spoil(w)
		if _, err := w.tryOpen(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v; want %q", err, want)
		}
		w.holds("outside/file", "old")
		w.lacks("state/cage")
	}
}

func TestCancelledOpen(t *testing.T) {
	w := newWorld(t, kind{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := w.tryOpen(ctx); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	w.lacks("state/cage")
}

func TestLostSpareIsReplaced(t *testing.T) {
	each(t, every, func(w *world) {
		w.open()
		w.close()
		w.pool.Expect()
		child := <-w.pool.spare.child
		child.Kill()
		w.pool.spare.child <- child
		w.open()
		w.prints("cat file", "old")
	})
}

func TestNoCageIsBlocked(t *testing.T) {
	w := newWorld(t, kind{backend: Landlock, abi: -1})
	_, err := w.tryOpen(t.Context())
	if blocked, ok := errors.AsType[*event.BlockedError](err); !ok || !strings.Contains(blocked.Remedy, "user namespaces") {
		t.Error(err)
	}
}

// A cage is a host that forbids namespaces, as a container is.
func TestFallsBackWithoutNamespaces(t *testing.T) {
	const inner = "PAWL_TEST_INSIDE"
	if os.Getenv(inner) == "" {
		each(t, mounting, func(w *world) {
			w.open()
			w.prints(inner+`=1 "$SELF" -test.run='^TestFallsBackWithoutNamespaces$'`, "PASS")
		})
		return
	}
	w := newWorld(t, kind{}, os.TempDir())
	w.open()
	if finding := w.backendFinding(); finding.Holds || finding.Remedy == "" || !strings.Contains(finding.Detail, "not permitted") {
		t.Errorf("%+v", finding)
	}
	w.prints("echo new >file; cat file", "new")
	w.denies(forbidden, "echo >../outside/file", "cat ../state/journal")
	w = newWorld(t, kind{backend: Namespaces}, os.TempDir())
	if _, err := w.tryOpen(t.Context()); !errors.As(err, new(*event.BlockedError)) {
		t.Errorf("insisting on namespaces: %v", err)
	}
}

func TestProbe(t *testing.T) {
	each(t, every, func(w *world) {
		w.open()
		var want, got []string
		if !w.mounts() {
			want = []string{"namespaces", "modes", "dotenv", "git", "caches"}
		}
		if !w.Protections().Processes {
			want = append(want, "processes")
		}
		w.spec.Scratch = w.at("state/probe")
		findings, err := w.pool.Probe(w.Context(), w.spec)
		must(w, err)
		for _, f := range findings {
			if !f.Holds {
				got = append(got, f.Name)
			}
			if f.Holds != (f.Remedy == "") || f.Detail == "" {
				w.Errorf("%+v", f)
			}
		}
		if !slices.Equal(got, want) || len(findings) < 10 {
			w.Errorf("of %d protections, %q fail; want %q", len(findings), got, want)
		}
		w.lacks("state/probe")
	})
}

func TestLeavesNoLitter(t *testing.T) {
	each(t, every, func(w *world) {
		w.spec.Masks = append(w.spec.Masks, w.paths("work/.env", "home/.ssh")...)
		w.spec.ReadOnly = w.paths("work/.git")
		w.spec.Caches = []Cache{{Path: w.at("home/.cache"), Redirect: "CACHE"}}
		list := func() string {
			out, err := exec.Command("find", w.root).Output()
			must(w, err)
			return string(out)
		}
		before := list()
		w.open()
		w.prints(`ls -A; mkdir -p "$TMPDIR/a/b"; chmod 0 "$TMPDIR/a"`, "file")
		w.close()
		if after := list(); after != before {
			w.Errorf("before:\n%safter:\n%s", before, after)
		}
	})
}

func TestClosedCage(t *testing.T) {
	each(t, every, func(w *world) {
		w.open()
		w.close()
		w.close()
		_, started := w.Start(Command{Argv: []string{"true"}})
		for _, err := range []error{started, w.WriteFile("file", nil), w.SaveCaches(w.at("state/seed"))} {
			if !errors.Is(err, fs.ErrClosed) {
				w.Error(err)
			}
		}
		w.StopAll()
	})
}

func TestCommands(t *testing.T) {
	each(t, every, func(w *world) {
		w.open()
		for script, want := range map[string]int{"true": 0, "exit 7": 7, "kill -TERM $$": 143, "read line": 1, ": </dev/tty": 1} {
			if out, code := w.run(script); code != want {
				w.Errorf("%s: exit %d, want %d\n%s", script, code, want, out)
			}
		}
		w.prints("pwd", w.at("work"))
		w.prints("id -u", w.host("id -u"))
		w.prints("echo a >/dev/stdout; echo b >/dev/stderr; cat <(echo c) /dev/null; head -c1 /dev/urandom | wc -c", "a\nb\nc\n1")
		w.prints("ls /proc/$$/fd; true", "0\n1\n2")
		w.prints("grep -E '^Sig(Blk|Ign)' /proc/self/status | tr -dc 1-9a-f", "")
		w.prints("compgen -e | xargs", "HOME LC_ALL PATH PWD ROOT SELF SHLVL TMPDIR")
		for argv, want := range map[string]error{"missing": fs.ErrNotExist, "./file": fs.ErrPermission, "true \x00": syscall.EINVAL} {
			if _, err := w.Start(Command{Argv: strings.Fields(argv)}); !errors.Is(err, want) {
				w.Errorf("%q: %v; want %v", argv, err, want)
			}
		}
		w.allows("true")
	})
}

func TestTerminalsAndMultiprocessing(t *testing.T) {
	each(t, every, func(w *world) {
		w.need("python3")
		w.open()
		w.prints(`python3 -c 'import pty; pty.spawn(["sh", "-c", "test -t 0 && echo terminal >/dev/tty"])'`, "terminal")
		for _, method := range []string{"fork", "spawn", "forkserver"} {
			w.prints(`python3 -c '
import multiprocessing as mp
c = mp.get_context("`+method+`")
with c.Pool(2) as pool, c.Manager() as manager:
    print(pool.map(abs, [-1, -2]), manager.list([3])[0], c.Value("i", 4).value)'`, "[1, 2] 3 4")
		}
	})
}

func TestCommandsHaveNoPrivilege(t *testing.T) {
	each(t, every, func(w *world) {
		w.need("unshare")
		w.open()
		w.prints("grep -E '^(Cap(Inh|Prm|Eff|Amb)|NoNewPrivs|Seccomp):' /proc/self/status | cut -f2 | tr -s 0 | xargs", "0 0 0 0 1 2")
		w.denies(forbidden, "unshare -U true", "unshare -m true", "mknod null c 1 3")
		w.denies(forbidden, "cat /proc/$PPID/environ", "ls /proc/$PPID/root/", "readlink -v /proc/$PPID/fd/3")
	})
}
