package deliver

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

// A terminal holds what pawl has written to a pty.
type terminal struct {
	w     *kit.World
	press func(keys string)
	exits func(code int) (written string)

	mu      sync.Mutex
	written []byte
}

func onTerminal(w *kit.World, args ...string) *terminal {
	cmd := w.Command(args...)
	cmd.Env = append(slices.Clip(cmd.Env), "TERM=xterm")
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 120})
	w.Must(err)
	t, closed := &terminal{w: w}, make(chan struct{})
	go func() {
		defer close(closed)
		_, _ = master.WriteTo(t) // A pty ends with an error.
	}()
	w.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait(); master.Close() })
	t.press = func(keys string) {
		_, err := master.WriteString(keys)
		w.Must(err)
	}
	t.exits = func(code int) string {
		w.Helper()
		_ = cmd.Wait() // The exit code says it.
		if <-closed; cmd.ProcessState.ExitCode() != code {
			w.Fatalf("%v, want exit %d:\n%s", cmd.ProcessState, code, t.written)
		}
		return string(t.written)
	}
	return t
}

func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.written = append(t.written, p...)
	return len(p), nil
}

func (t *terminal) shows(words string, times int) {
	t.w.Until("the terminal shows "+words, func() bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return strings.Count(string(t.written), words) >= times
	})
}

const question = "Work to this brief?"

func runOnTerminal(w *kit.World, brief string, flags ...string) *terminal {
	plain := slices.DeleteFunc(w.Flags(brief), func(flag string) bool { return flag == "--json" })
	return onTerminal(w, slices.Concat([]string{"run", kit.Task}, plain, flags)...)
}

func TestConfirmLetsTheUserEditTheBrief(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("planner", plan())
	// The first edit is unsound, and the second mends it.
	w.Env = append(w.Env, "EDITOR="+executable(w, filepath.Join(w.Outside, "editor"),
		`if grep -q oops "$1"; then sed -i '/oops/d' "$1"; else sed -i 's/Halves round up/Halves round upward/; 1i oops = 1' "$1"; fi`))
	screen := runOnTerminal(w, "", "--confirm")
	for i, keys := range []string{"what\n", "e\n", "e\n", "y\n"} {
		screen.shows(question, i+1)
		started(w, 1, 0, 0, 0)
		screen.press(keys)
	}
	w.Holds(screen.exits(0), "brief.toml:1")
	w.Holds(w.Model.Last("implementer").Said[0], "Halves round upward.")
}

func TestAnUnconfirmedBriefStartsNoWork(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("planner", plan())
	w.Deliver("", "--confirm").Ends(4, delivery.Blocked, 0)
	for _, c := range []struct {
		keys string
		code int
	}{{"n\n", 130}, {"\x03", 130}, {"\x04", 130}, {"y\n", 0}} {
		started(w, 1, 0, 0, 0)
		screen := onTerminal(w, "resume")
		screen.shows(question, 1)
		screen.press(c.keys)
		screen.exits(c.code)
	}
}

func TestATerminalShowsStagesChecksAndCostLive(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Configure("[models.\"openai-chat/implementer\".price]\ninput = 1000\noutput = 1000\n")
	seen := make(chan struct{})
	release := sync.OnceFunc(func() { close(seen) })
	defer release()
	w.Plays("implementer", kit.Fix(), kit.Meanwhile(kit.HandOff(), func() { <-seen }))
	screen := runOnTerminal(w, kit.Brief)
	screen.shows("1 step · cost $", 1)
	release()
	written := screen.exits(0)
	w.Holds(written, "baseline", "implementer", "V1 pass", "review-1", "AC1", "Half a cent rounds up.", "Done")
	w.Lacks(written, "\x1b[2J", "\x1b[3J")
}

func TestUntrustedTextIsHarmlessOnATerminal(t *testing.T) {
	t.Parallel()
	const escapes = "\x1b]0;title\x07\x1b[2J\u009b1A\u202e"
	w := kit.New(t)
	w.Commit(kit.Files{"AGENTS.md": escapes})
	w.Plays("planner", script.Use("submit", map[string][]map[string]any{
		"criteria": {{"id": "AC1", "text": "Up" + escapes}}, "checks": {{"id": "V1", "criteria": []string{"AC1"}, "run": "bash test.sh # " + escapes}},
	}))
	talk := script.Bash("cat AGENTS.md | tee 'name" + escapes + "'")
	talk.Text = escapes
	w.Plays("implementer", talk, kit.Fix(), script.Use("submit", kit.Files{"summary": escapes}))
	w.Plays("reviewer", kit.Approve(delivery.Claim{Severity: delivery.Low, Scope: delivery.InScope, File: escapes, Issue: "a" + escapes, Trigger: "b" + escapes}))
	own := regexp.MustCompile("\x1b\\[(\\d*m|K)")
	harmless := func(what, written string) {
		if rest := own.ReplaceAllString(written, ""); strings.ContainsAny(rest, "\x1b\x07\u009b\u202e") {
			t.Errorf("%s wrote %q", what, rest)
		}
	}
	screen := runOnTerminal(w, "", "--confirm")
	screen.shows(question, 1)
	screen.press("y\n")
	harmless("run", screen.exits(0))
	for _, args := range [][]string{{"show"}, {"show", "--json"}, {"log", "--full"}, {"log", "--json"}, {"diff"}, {"diff", "--json"}, {"ls"}, {"undo"}} {
		harmless(strings.Join(args, " "), onTerminal(w, args...).exits(0))
	}
	result := w.Pawl("show", "--json")
	for _, name := range []string{"brief.md", "ledger.md", "handoff-1.md", "review-1.md", "summary.md"} {
		harmless(name, result.File(name))
	}
	harmless("a result for the model", w.Model.Last("implementer").Results[0])
}
