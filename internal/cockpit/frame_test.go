package cockpit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"pawl/internal/demo"
	"pawl/internal/engine"
	"pawl/internal/grant"
	"pawl/internal/journal/journaltest"
	"pawl/internal/ladder"
	"pawl/internal/policy"
)

// ofDemo returns a cockpit that has read two runs of the demo.
func ofDemo(t *testing.T) *cockpit {
	home := t.TempDir()
	t.Setenv("TMPDIR", t.TempDir())
	e := journaltest.Must(engine.Open([]string{"HOME=" + home, "PATH=/usr/bin:/bin"}))
	t.Cleanup(func() { e.Close() })
	for range 2 {
		run := journaltest.Must(demo.Begin(t.Context(), e))
		journaltest.Must(run.Drive(t.Context()))
		journaltest.Check(t, run.Close())
	}
	c := newCockpit(t.Context(), e, home)
	journaltest.Check(t, newFeed(e, home).read(t.Context(), wish{diff: true, reach: 5}, nil, func(msg tea.Msg) { c.take(msg) }))
	return c
}

func (c *cockpit) hit(key rune) {
	c.take(tea.KeyPressMsg{Code: key, Text: string(key)})
}

func TestEveryViewFillsAnyTerminal(t *testing.T) {
	c := ofDemo(t)
	for _, size := range [][2]int{{1, 1}, {10, 3}, {30, 8}, {80, 24}, {wide, 2}, {200, 60}} {
		c.take(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
		for _, key := range "lllll5?q1/" {
			c.hit(key)
			rows := strings.Split(c.View().Content, "\n")
			for _, row := range rows {
				if len(rows) != size[1] || ansi.StringWidth(row) != size[0] {
					t.Fatalf("at %v after %c, there are %d rows, and one is %q", size, key, len(rows), row)
				}
			}
		}
		c.take(tea.KeyPressMsg{Code: tea.KeyEscape})
	}

	t.Run("an arrow leads to the agents as their key does", func(t *testing.T) {
		dir := c.engine.Places.Config
		journaltest.Check(t, os.MkdirAll(dir, 0o700))
		journaltest.Check(t, os.WriteFile(filepath.Join(dir, "config.toml"), fmt.Appendf(nil, "[agents.scribe]\nworkspace = %q\n", t.TempDir()), 0o600))
		c.screen = inboxScreen
		if cmd := c.take(tea.KeyPressMsg{Code: tea.KeyRight}); cmd != nil {
			c.take(cmd())
		}
		if screen := c.View().Content; !strings.Contains(screen, "scribe") {
			t.Errorf("it shows:\n%s", screen)
		}
	})

	t.Run("an approval must be read to its end", func(t *testing.T) {
		c.take(tea.WindowSizeMsg{Width: 80, Height: 24})
		wanted := policy.Grants{{Kind: policy.Write, Value: "/" + strings.Repeat("long/", 400)}, {Kind: policy.Commit}}
		account := journaltest.Must(c.engine.Grants().Declare(grant.Agent("triage"), [32]byte{1}, wanted))
		ready := func() bool {
			c.acting.Wait()
			return journaltest.Must(c.engine.Grants().Account(account.Holder)).Ready()
		}
		c.approve(account, wanted)
		if c.hit('y'); ready() || !strings.Contains(c.View().Content, `"commit"`) {
			t.Fatalf("the first yes did not merely show the rest:\n%s", c.View().Content)
		}
		if c.hit('y'); !ready() {
			t.Error("the second yes approved nothing")
		}
	})
}

func TestTabOffersEachOptionInTurn(t *testing.T) {
	c := &cockpit{wishes: make(chan wish, 1)}
	c.answer(ladder.Ask{Question: ladder.Question{Options: []string{"\x1b[1mup", "even"}}})
	for _, want := range []string{"<U+001B>[1mup", "even", "<U+001B>[1mup"} {
		if c.take(tea.KeyPressMsg{Code: tea.KeyTab}); c.dialog.editor.String() != want {
			t.Errorf("it offers %q, want %q", c.dialog.editor, want)
		}
	}
}
