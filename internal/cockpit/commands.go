package cockpit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pawl/internal/delivery"
	"pawl/internal/report/digest"
)

// A command is something that the user can do. The keys, the hints, the palette
// and the help all come from one list of them.
type command struct {
	key, name string
	hint      string // for the bottom row, where it belongs there
	unfit     string // why it cannot be done now, if it cannot
	do        func() tea.Cmd
}

func unless(fit bool, why string) string {
	if fit {
		return ""
	}
	return why
}

// commands returns them all, the most pressing first.
func (c *cockpit) commands() []command {
	commands := slices.Concat(c.runCommands(), []command{
		{"x", "Revoke or refuse a grant", "refuse", unless(len(c.item().grants) > 0, "Choose a grant first, under Inbox or Grants."), c.revoke},
		{"m", "Mark signals and mail as seen", "mark seen", unless(c.inbox.Alarms+c.inbox.Unread > 0, "Nothing is unseen."), c.see},
		{"n", "Deliver a change", "deliver", "", func() tea.Cmd { return c.deliver(false) }},
		{"N", "Deliver a change in an isolated copy", "", "", func() tea.Cmd { return c.deliver(true) }},
		{"t", "Talk to an agent, or reply to this one", "talk", "", func() tea.Cmd { return c.talk(c.conversing()) }},
		{"T", "Talk in a new conversation", "", "", func() tea.Cmd { return c.talk(false) }},
		{"v", "Verify the uncommitted work, with no model", "", "", c.verify},
		{"e", "Unfold or fold all output", "", "", func() tea.Cmd { c.unfoldAll, c.flipped = !c.unfoldAll, map[int]bool{}; return nil }},
		{".", "List the runs of every workspace, or of this one", "", "", func() tea.Cmd { c.everywhere = !c.everywhere; return nil }},
	})
	for s := range screens {
		commands = append(commands, command{fmt.Sprint(int(s) + 1), "Go to " + s.String(), "", "", func() tea.Cmd { return c.visit(s) }})
	}
	return append(commands,
		command{"/", "Find a command", "", "", c.openPalette},
		command{"?", "Help", "", "", c.openHelp},
		command{"q", "Quit; runs go on", "quit", "", func() tea.Cmd { return tea.Quit }})
}

// runCommands returns those that act on the run in sight.
func (c *cockpit) runCommands() []command {
	r := cmp.Or(c.run(), &digest.Run{})
	none := unless(c.screen == runsScreen && r.ID != "", "Choose a run first.")
	ask, asks := c.ask()
	over, idle := r.Final(r.Terms), unless(!r.Running, "The run is still at work.")
	changed := r.Mode != delivery.Inspect && r.Mode != delivery.Verify && (r.Ended == nil || len(r.Ended.Changed) > 0)
	commands := []command{{"a", "Answer the run's question", "answer", cmp.Or(none, unless(asks, "The run has asked nothing.")), func() tea.Cmd { return c.answer(ask) }}}
	waive := command{"w", "Waive a check", "waive", cmp.Or(none, "Only a check that waits for a device or a host can be waived."), nil}
	for _, check := range r.Checks {
		if check.Waivable && none == "" {
			commands = append(commands, command{waive.key, "Waive check " + string(check.ID), waive.hint, "", func() tea.Cmd { return c.waive(check) }})
			waive = command{}
		}
	}
	if waive.key != "" {
		commands = append(commands, waive)
	}
	return append(commands,
		command{"s", "Steer the role that is at work", "steer", cmp.Or(none, unless(r.Running, "The run is not at work.")), c.steer},
		command{"c", "Cancel the run", "cancel", cmp.Or(none, unless(r.Running, "The run is not at work.")), c.cancel},
		command{"r", "Resume the run", "resume", cmp.Or(none, idle, unless(!over, "The run is over. If it met a limit, pawl resume can raise that.")), c.resume},
		command{"o", "Write the run's HTML report", "report", cmp.Or(none, idle), c.report},
		command{"u", "Undo the run's changes, or redo them", "undo", cmp.Or(none, idle, unless(changed, "The run has changed nothing.")), c.undo})
}

func (c *cockpit) perform(command command) tea.Cmd {
	if command.unfit != "" {
		c.warn(command.unfit)
		return nil
	}
	return command.do()
}

func (c *cockpit) warn(words string) { c.notice = digest.Point{Tone: digest.Wary, Words: words} }

func keyRow(key, name string, s style) line {
	return line{accent.of(fmt.Sprintf("%-2s", key)), plain.of(" "), s.of(name)}
}

func (c *cockpit) openPalette() tea.Cmd {
	d := &dialog{title: "Commands", editor: &editor{}, picks: true}
	matching := func() []command {
		commands := slices.DeleteFunc(c.commands(), func(command command) bool {
			return command.key == "/" || slices.ContainsFunc(strings.Fields(strings.ToLower(d.editor.String())), func(word string) bool {
				return !strings.Contains(strings.ToLower(command.name), word)
			})
		})
		slices.SortStableFunc(commands, func(a, b command) int { return min(len(a.unfit), 1) - min(len(b.unfit), 1) })
		return commands
	}
	d.body = func(width int) document {
		commands := matching()
		if len(commands) == 0 {
			return documentOf(aside("No command has those words.", width))
		}
		return document{blocks: len(commands), chosen: true, block: func(i int) []line {
			if commands[i].unfit != "" {
				return []line{keyRow(commands[i].key, commands[i].name, faint)}
			}
			return []line{keyRow(commands[i].key, commands[i].name, plain)}
		}}
	}
	d.submit = func(string) tea.Cmd {
		commands := matching()
		if len(commands) == 0 {
			return nil
		}
		c.dialog = nil
		return c.perform(commands[min(d.cursor, len(commands)-1)])
	}
	c.dialog = d
	return nil
}

func (c *cockpit) openHelp() tea.Cmd {
	const left = 27
	moves := [][2]string{
		{"1-5", "screens"}, {"←→ tab", "views of a run"}, {"↑↓ j k", "move"}, {"space b", "page down, up"}, {"g G", "start, end"},
		{"[ ]", "by file or role"}, {"enter", "open, fold"}, {"esc", "back, interrupt"}, {},
		{"Writing"}, {"enter", "send"}, {"ctrl+j", "new line"}, {"ctrl+g", "use $EDITOR"}, {"esc", "keep the draft"},
	}
	c.dialog = &dialog{title: "Help", body: func(int) document {
		commands := slices.DeleteFunc(c.commands(), func(command command) bool { return command.key == "" || strings.HasPrefix(command.name, "Go to") })
		rows := []line{append(line{bold.of("Moving")}.fit(left), bold.of("Doing"))}
		for i, command := range commands {
			var move line
			if i < len(moves) && moves[i][1] == "" {
				move = line{bold.of(moves[i][0])}
			} else if i < len(moves) {
				move = append(line{accent.of(moves[i][0])}.fit(8), plain.of(moves[i][1]))
			}
			rows = append(rows, append(move.fit(left), keyRow(command.key, command.name, plain)...))
		}
		return documentOf(rows)
	}}
	return nil
}
