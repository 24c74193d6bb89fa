//go:build unix

// Package surfaces tries the cockpit on a pseudo-terminal, and the report and the
// web pages in a browser.
package surfaces

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func TestMain(m *testing.M) { kit.Main(m) }

// patience bounds any wait, generously: no test is about speed.
const patience = time.Minute

// What a terminal sends for some keys.
const (
	enter   = "\r"
	escape  = "\x1b[27u" // which, unlike a bare ESC, cannot run into the next key
	down    = "\x1b[B"
	up      = "\x1b[A"
	right   = "\x1b[C"
	left    = "\x1b[D"
	newLine = "\n"
	edit    = "\x07"
)

// world returns one whose roles are in the user's settings, since the cockpit
// takes no flags.
func world(tb testing.TB) *kit.World {
	tb.Helper()
	w := kit.New(tb)
	settings := "[roles]\n"
	for _, role := range []string{"planner", "implementer", "reviewer", "fixer", "agent"} {
		settings += role + " = 'openai-chat/" + role + "'\n"
	}
	w.Configure(settings)
	w.Plays("planner", kit.Call("submit", `{"change": "fix", "criteria": [{"id": "AC1", "text": "Half a cent rounds up."}],
		"checks": [{"id": "V1", "criteria": ["AC1"], "run": "bash test.sh"}]}`))
	return w
}

// held returns a move that waits to be let go.
func held(w *kit.World, move script.Move) (_ script.Move, release func()) {
	gone := make(chan struct{})
	release = sync.OnceFunc(func() { close(gone) })
	w.Cleanup(release)
	move.Before = func() { <-gone }
	return move, release
}

// A terminal is a cockpit, and an emulator of what it draws on.
type terminal struct {
	*kit.World
	cmd     *exec.Cmd
	pty     *os.File
	changed chan struct{}
	closed  chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      bytes.Buffer
}

func open(w *kit.World, env ...string) *terminal {
	w.Helper()
	t := &terminal{World: w, cmd: w.Command(), emulator: vt.NewEmulator(80, 24), changed: make(chan struct{}, 1), closed: make(chan struct{})}
	t.cmd.Env = append(append(env, "TERM=xterm-256color"), w.Env...)
	var err error
	t.pty, err = pty.StartWithSize(t.cmd, &pty.Winsize{Cols: 80, Rows: 24})
	w.Must(err)
	go func() { _, _ = io.Copy(t.pty, t.emulator); _, _ = io.Copy(io.Discard, t.emulator) }() // Its answers to queries.
	go func() { _, _ = io.Copy(t, t.pty); close(t.closed) }()                                 // It ends with the cockpit.
	w.Cleanup(t.kill)
	return t.shows("Inbox") // Until then, the terminal would cook the keys.
}

func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case t.changed <- struct{}{}:
	default:
	}
	t.raw.Write(p)
	return t.emulator.Write(p)
}

func (t *terminal) kill() {
	_ = t.cmd.Process.Kill() // It may have ended.
	_ = t.cmd.Wait()
	<-t.closed
	t.pty.Close()
	t.emulator.InputPipe().(io.Closer).Close()
}

func (t *terminal) screen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.String()
}

// output returns every byte that the cockpit has written.
func (t *terminal) output() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.raw.String()
}

func (t *terminal) press(keys ...string) *terminal {
	t.Helper()
	_, err := t.pty.WriteString(strings.Join(keys, ""))
	t.Must(err)
	return t
}

func (t *terminal) resize(columns, rows uint16) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.Resize(int(columns), int(rows))
	t.Must(pty.Setsize(t.pty, &pty.Winsize{Cols: columns, Rows: rows}))
}

func (t *terminal) until(what string, holds func(screen string) bool) *terminal {
	t.Helper()
	for giveUp := time.After(patience); !holds(t.screen()); {
		select {
		case <-t.changed:
		case <-giveUp:
			t.Fatalf("the screen never %s:\n%s", what, t.screen())
		}
	}
	return t
}

// shows waits for all of parts to be on the screen at once.
func (t *terminal) shows(parts ...string) *terminal {
	t.Helper()
	return t.until("showed "+strings.Join(parts, " and "), func(screen string) bool {
		for _, part := range parts {
			if !strings.Contains(screen, part) {
				return false
			}
		}
		return true
	})
}

func (t *terminal) drops(part string) *terminal {
	t.Helper()
	return t.until("lost "+part, func(screen string) bool { return !strings.Contains(screen, part) })
}
