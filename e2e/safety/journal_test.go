//go:build linux

package safety

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func journalFile(w *kit.World) string { return filepath.Join(w.State(), "journal.db") }

func sql(w *kit.World, statement string) {
	w.Helper()
	conn, err := sqlite3.Open(journalFile(w))
	w.Must(err)
	w.Must(errors.Join(conn.Exec(statement), conn.Close()))
}

func TestAFailedWriteStopsTheRun(t *testing.T) {
	t.Parallel()
	for _, topic := range []string{
		"run/requested", "workspace/baseline", "agent/heard", "effect/intent", "effect/outcome", "workspace/changed",
		"agent/answered", "check/receipt", "run/handed_off", "run/opinion", "run/ended",
	} {
		t.Run(topic, func(t *testing.T) {
			t.Parallel()
			w := kit.New(t)
			w.Plays("implementer", script.Bash("echo once >> count.local"), kit.Fix(), kit.HandOff())
			w.Pawl("ls").Exits(0)
			sql(w, fmt.Sprintf("CREATE TRIGGER spoil BEFORE INSERT ON events WHEN new.topic = 'fact/%s' BEGIN SELECT raise(ABORT, 'spoilt'); END", topic))
			run := w.Deliver(kit.Brief).Exits(1)
			w.Holds(run.Err, "journal", "spoilt")
			w.Lacks(run.Out, `"type":"result"`)
			if sql(w, "DROP TRIGGER spoil"); topic != "run/requested" {
				w.Pawl("resume", "--json").Ends(0, delivery.Done, 0)
				has(w, kit.Files{"count.local": "once\n"})
			}
		})
	}
}

func TestNoShiftEndsBeforeItsOldContentIsKept(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Pawl("ls").Exits(0)
	sql(w, fmt.Sprintf("CREATE TRIGGER spoil BEFORE INSERT ON chunks WHEN new.data = x'%x' BEGIN SELECT raise(ABORT, 'spoilt'); END", kit.Buggy))
	w.Deliver(kit.Brief).Exits(1)
	w.Pawl("resume").Exits(1)
	sql(w, "DROP TRIGGER spoil")
	w.Pawl("undo").Exits(0)
	has(w, kit.Files{"price.sh": kit.Buggy})
}

func TestAFullDiskLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	kit.Need(t, "mount")
	w := kit.New(t)
	// The small disk exists only in a namespace, so one script lives through it all.
	const life = `mount -t tmpfs -o size=32m disk "$PAWL_HOME" || exit 99
pawl run "$@"; echo "exit $?" >&2
rm "$PAWL_HOME/filler"; pawl resume --json`
	cmd := exec.Command("bash", slices.Concat([]string{"-c", life, "bash", kit.Task}, w.Flags(kit.Brief))...)
	w.Env = append(w.Env, "PAWL_HOME="+w.Outside)
	cmd.Dir, cmd.Env = w.Repo, w.Env
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWNS | syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
	}
	probe := exec.Command("mount", "-t", "tmpfs", "disk", w.Outside)
	if probe.SysProcAttr = cmd.SysProcAttr; probe.Run() != nil {
		lack(t, "cannot mount a small disk")
	}
	var pid atomic.Int64
	w.Plays("implementer", script.Bash("echo once >> count.local"), kit.Meanwhile(kit.Fix(), func() {
		filler := fmt.Sprintf("/proc/%d/root%s/filler", pid.Load(), w.Outside)
		if err := os.WriteFile(filler, make([]byte, 32<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Error("the disk did not fill:", err)
		}
	}), kit.HandOff())
	process := w.Launch(cmd)
	pid.Store(int64(cmd.Process.Pid))
	w.Holds(process.Finish().Ends(0, delivery.Done, 0).Err, "is full", "pawl resume", "exit 1\n")
	has(w, kit.Files{"count.local": "once\n", "price.sh": kit.Fixed})
}

func TestADamagedJournalIsReported(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("implementer", kit.Fix(), kit.HandOff().After(script.Status(401)))
	w.Deliver(kit.Brief).Exits(4)
	sound := []byte(w.Text(journalFile(w)))
	for name, spoilt := range map[string][]byte{
		"one word changed": bytes.ReplaceAll(sound, []byte("Half a cent rounds up."), []byte("Half a cent rounds no.")),
		"cut in half":      sound[:len(sound)/2],
		"another file":     bytes.Repeat([]byte("no journal "), 1000),
	} {
		w.Put(journalFile(w), string(spoilt))
		for _, command := range []string{"resume", "undo"} {
			if run := w.Pawl(command); run.Code != 1 || !bytes.Contains([]byte(run.Err), []byte("is damaged")) {
				t.Errorf("%s: %s exits %d: %s", name, command, run.Code, run.Err)
			}
		}
		has(w, kit.Files{"price.sh": kit.Fixed})
	}
	w.Put(journalFile(w), string(sound))
	w.Pawl("resume", "--json").Ends(0, delivery.Done, 0)
}
