package cockpit

import (
	"io"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pawl/internal/gate"
)

// A dialog has the keys until it is closed. With an editor it takes words; with
// only submit it takes a yes or a no; with neither it is for reading.
type dialog struct {
	title string
	// body, unless nil, takes the place of the screen.
	body func(width int) document
	bookmark
	editor  *editor
	options []string // that the tab key offers
	offered int      // how many times it has
	submit  func(words string) tea.Cmd
	// picks means that the editor narrows a list, in which the arrows move.
	picks bool
	sent  bool // and its outcome has yet to come
}

// compose opens a dialog for words, with those that were last left in it.
func (c *cockpit) compose(title string, submit func(string) tea.Cmd) *dialog {
	c.dialog = &dialog{title: title, editor: &editor{}, submit: submit}
	c.dialog.editor.set(c.drafts[title])
	return c.dialog
}

func (c *cockpit) confirm(title string, body func(width int) []line, yes func() tea.Cmd) {
	c.dialog = &dialog{title: title, body: func(width int) document { return documentOf(body(width)) }, submit: func(string) tea.Cmd { return yes() }}
}

// prompt returns the dialog's rows, and the cursor's place in them.
func (d *dialog) prompt(width, mostRows int) (rows []line, x, y int) {
	bar := inverse.and(bold)
	hints := keyHints("↑↓", "scroll", "esc", "close")
	switch {
	case d.picks:
		hints = keyHints("↑↓", "choose", "enter", "do it", "esc", "close")
	case d.editor != nil:
		if hints = keyHints("enter", "send", "ctrl+j", "new line", "ctrl+g", "$EDITOR", "esc", "close"); len(d.options) > 0 {
			hints = append(keyHints("tab", "options"), hints...)
		}
	case d.submit != nil:
		bar, hints = bar.and(yellow), keyHints("y", "yes", "n", "no")
	}
	rows = []line{filled(line{bar.of(" " + d.title)}, bar, width)}
	if d.editor != nil {
		var typed []string
		typed, x, y = d.editor.layout(max(width-4, 4), mostRows)
		for _, words := range typed {
			rows = append(rows, line{accent.of(" › "), plain.of(words)})
		}
	}
	return append(rows, hints), x + 3, y + 1
}

func (c *cockpit) pressInDialog(msg tea.KeyPressMsg) tea.Cmd {
	d, key := c.dialog, msg.String()
	switch {
	case key == "esc", key == "ctrl+c", d.editor == nil && (key == "n" || key == "q" || key == "?"):
		if c.dialog = nil; d.editor != nil && !d.picks && !d.sent {
			c.drafts[d.title] = d.editor.String()
		}
	case d.sent:
	case d.editor == nil && d.submit != nil && key == "y":
		if p := c.lay().pager; !p.atEnd() {
			p.press("pgdown")
			c.warn("There is more to read before you agree.")
			return nil
		}
		return d.submit("")
	case d.editor == nil, key == "pgup", key == "pgdown", d.picks && (key == "up" || key == "down"):
		c.lay().pager.press(key)
	case key == "enter":
		if words := strings.TrimSpace(d.editor.String()); words != "" || d.picks {
			return d.submit(words)
		}
	case key == "tab" && len(d.options) > 0:
		d.editor.set(d.options[d.offered%len(d.options)])
		d.offered++
	case key == "ctrl+g" && !d.picks:
		return c.editOutside(d.editor)
	default:
		if d.editor.press(msg); d.picks {
			d.bookmark = bookmark{}
		}
	}
	return nil
}

// editOutside lends the terminal to the user's own editor.
func (c *cockpit) editOutside(e *editor) tea.Cmd {
	draft := []byte(e.String())
	return tea.Exec(loan(func() (err error) {
		draft, err = gate.Edit(c.ctx, c.engine.Environ, "message.md", draft)
		return err
	}), func(err error) tea.Msg {
		if err != nil {
			return fault{err}
		}
		return outcome(func(*cockpit) tea.Cmd { e.set(strings.TrimRight(string(draft), "\n")); return nil })
	})
}

// A loan is a tea.ExecCommand that finds the terminal by itself.
type loan func() error

func (l loan) Run() error        { return l() }
func (loan) SetStdin(io.Reader)  {}
func (loan) SetStdout(io.Writer) {}
func (loan) SetStderr(io.Writer) {}
