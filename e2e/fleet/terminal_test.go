//go:build linux

package fleet

import (
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	kit "pawl/internal/testkit"
)

// A terminal is what a pawl draws on.
type terminal struct {
	*kit.World
	mu       sync.Mutex
	emulator *vt.Emulator
}

func (r *rig) terminal(args ...string) *terminal {
	r.Helper()
	t, cmd := &terminal{World: r.World, emulator: vt.NewEmulator(120, 30)}, r.Command(args...)
	cmd.Env = append([]string{"TERM=xterm-256color"}, r.Env...)
	device, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 30})
	r.Must(err)
	var drawing sync.WaitGroup
	drawing.Go(func() { _, _ = io.Copy(t, device) })
	go func() { _, _ = io.Copy(io.Discard, t.emulator) }() // Its answers to queries.
	r.Cleanup(func() {
		_ = cmd.Process.Kill() // It may have ended.
		_ = cmd.Wait()
		if drawing.Wait(); r.Failed() {
			r.Log(t.screen())
		}
		device.Close()
		t.emulator.InputPipe().(io.Closer).Close()
	})
	return t
}

func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.Write(p)
}

func (t *terminal) screen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.String()
}

func (t *terminal) shows(words string) {
	t.Helper()
	t.Until("the screen shows "+words, func() bool { return strings.Contains(strings.ToLower(t.screen()), words) })
}

func TestTheCockpitAndTheProgressTableFollowAFleet(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	stop, turn := r.stopAt(kit.HandOff())
	r.Plays("implementer", kit.Fix(), turn)
	r.worker("w", "--cap", "1")
	cockpit := r.terminal()
	cockpit.shows("inbox")
	batch := r.terminal(append([]string{"batch", r.tasks("Mend one", "Mend two"), "--fleet", r.url}, r.Flags(kit.Brief)[1:]...)...)
	batch.shows("1 running, 1 queued")
	batch.shows("implementer")
	cockpit.shows("mend two")
	r.Lacks(strings.ToLower(cockpit.screen()), "done")
	stop.open()
	batch.shows("2 done.")
	r.Lacks(batch.screen(), "STAGE", "running")
	cockpit.shows("done")
}
