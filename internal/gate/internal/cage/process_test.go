//go:build linux

package cage

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// These tests know that a command's processes have all ended when its output
// ends, since each of them holds the pipe. A sleep outlasts that pipe's deadline.

func TestStopEndsTheWholeTree(t *testing.T) {
	each(t, every, func(w *world) {
		w.open()
		bystander, alive := w.start("setsid sh -c 'echo ready; exec sleep 100' &")
		w.line(alive)
		for _, script := range []string{
			"echo ready; sleep 100 | cat",
			"setsid sleep 100 & echo ready; sleep 100",
			"(setsid sh -c 'sleep 100 & echo ready' &); exit",
			"trap '' INT TERM; env -i setsid sleep 100 & echo ready; wait",
			"echo ready; kill -STOP $$",
			`trap '' INT TERM; hop() { (($1 < 1000)) || exec sleep 100; hop $(($1 + 1)) & }; hop 0; echo ready`,
		} {
			p, output := w.start(script)
			w.line(output)
			p.Stop()
			w.drain(output)
		}
		if live, _ := w.Survivors(); !live {
			w.Error("another command's process was ended too")
		}
		bystander.Stop()
		w.drain(alive)
		if live, _ := w.Survivors(); live {
			w.Error("a process survives")
		}
	})
}

func TestStopEscalates(t *testing.T) {
	each(t, every, func(w *world) {
		w.open()
		for traps, want := range map[string]string{
			"trap 'echo INT; exit 1' INT":                        "INT 1",
			"trap 'echo INT' INT; trap 'echo TERM; exit 2' TERM": "INT TERM 2",
			"trap 'echo INT' INT; trap 'echo TERM' TERM":         "INT TERM 137",
		} {
			p, output := w.start(traps + "; mkfifo $TMPDIR/$$; exec 5<>$TMPDIR/$$; echo ready; while :; do read -t 0.01 -u 5 || :; done")
			w.line(output)
			p.Stop()
			if got := fmt.Sprint(strings.Join(strings.Fields(w.drain(output)), " "), " ", p.Exit().Code); got != want {
				w.Errorf("%s: %q; want %q", traps, got, want)
			}
		}
	})
}

func TestCloseEndsEverything(t *testing.T) {
	each(t, every, func(w *world) {
		w.open()
		p, output := w.start("trap '' INT TERM HUP; setsid sleep 100 & echo ready; sleep 100")
		w.line(output)
		w.Close()
		if live, _ := w.Survivors(); live {
			w.Error("Close did not wait")
		}
		if w.drain(output); p.Exit().Code != killed {
			w.Errorf("%+v", p.Exit())
		}
	})
}

func TestNoProcessOutlivesPawl(t *testing.T) {
	const variable = "PAWL_TEST_VICTIM"
	if name := os.Getenv(variable); name != "" {
		w := newWorld(t, every[slices.IndexFunc(every, func(k kind) bool { return k.name == name })], os.Getenv("ROOT"))
		w.open()
		_, err := w.Start(Command{Argv: []string{"bash", "-c", "trap '' INT TERM HUP; setsid sleep 100 & echo ready; sleep 100"}, Stdout: os.Stdout})
		must(w, err)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	t.Parallel()
	for _, k := range every {
		w := newWorld(t, k)
		w.open()
		self, err := os.Executable()
		must(w, err)
		output, pipe := w.pipe()
		victim := exec.Command(self, "-test.run=^TestNoProcessOutlivesPawl$")
		victim.Env, victim.Stdout = append([]string{variable + "=" + k.name}, w.spec.Env...), pipe
		_, err = victim.StdinPipe()
		must(w, err)
		must(w, victim.Start())
		pipe.Close()
		if line := w.line(output); line != "ready" {
			w.Error(line)
		}
		must(w, victim.Process.Kill())
		w.drain(output)
		_ = victim.Wait()
	}
}

func TestSupervisorSurvivesSignals(t *testing.T) {
	each(t, every, func(w *world) {
		w.open()
		w.allows("for signal in {1..64}; do kill -$signal $PPID || :; done")
		w.prints("echo alive", "alive")
	})
}

func TestSignalsStayInside(t *testing.T) {
	each(t, every, func(w *world) {
		w.open()
		p, output := w.start("echo $$; exec sleep 100")
		w.allows("kill " + w.line(output))
		if p.Exit().Code != 143 {
			w.Errorf("%+v", p.Exit())
		}
		self, err := os.Executable()
		must(w, err)
		d, err := newDecoys(w.Context(), self, w.at("outside"))
		defer d.close()
		must(w, err)
		pid := strconv.Itoa(d.process.Process.Pid)
		if _, code := w.run("probe signal " + pid); (code != 0) != w.Protections().Processes {
			w.Errorf("signalling an outsider: exit %d, with %+v", code, w.Protections())
		}
		w.denies(unreadable, "cat /proc/"+pid+"/environ")
	})
}

func TestProcessCap(t *testing.T) {
	each(t, every, func(w *world) {
		w.spec.MaxProcesses = 20
		w.open()
		modest, output := w.start("for i in {1..5}; do sleep 100 & done; echo ready; wait")
		w.line(output)
		p, output := w.start("for i in {1..40}; do sleep 100 & done; wait")
		if w.drain(output); !strings.Contains(p.Exit().Limit, "20 processes") {
			w.Errorf("%+v", p.Exit())
		}
		if modest.Stop(); modest.Exit().Limit != "" {
			w.Errorf("the modest command: %+v", modest.Exit())
		}
	})
}

func TestMemoryCap(t *testing.T) {
	each(t, every, func(w *world) {
		w.spec.MaxMemory = 32 << 20
		w.open()
		const hold = "dd if=/dev/zero bs=%dM count=1 status=none | sleep %s"
		if p, _ := w.start(fmt.Sprintf(hold, 8, "0.2")); p.Exit() != (Exit{}) {
			w.Errorf("below the limit: %+v", p.Exit())
		}
		p, output := w.start(fmt.Sprintf(hold, 48, "100"))
		if w.drain(output); !strings.Contains(p.Exit().Limit, "32 MiB") {
			w.Errorf("above the limit: %+v", p.Exit())
		}
	})
}

func TestSurvivorsNameTheirMappings(t *testing.T) {
	each(t, every, func(w *world) {
		w.need("python3")
		w.open()
		_, output := w.start(`python3 -c 'import mmap, time; f = open("file", "r+b"); m = mmap.mmap(f.fileno(), 0); print(flush=True); time.sleep(100)' &`)
		w.line(output)
		if live, mapped := w.Survivors(); !live || !slices.Contains(mapped, w.at("work/file")) {
			w.Errorf("live %v, mapped %q", live, mapped)
		}
		w.StopAll()
		if live, _ := w.Survivors(); live {
			w.Error("a process survives")
		}
	})
}
