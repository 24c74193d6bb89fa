package cockpit

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pawl/internal/event"
	"pawl/internal/report/digest"
	"pawl/internal/text"
)

const (
	// From wide columns on, the runs are listed beside the one that is shown.
	wide      = 116
	sideWidth = 38
	// topRuns are listed above it otherwise.
	topRuns = 4
	// From tall rows on, blank ones set the parts of the screen apart.
	tall = 28
)

// A layout is one frame: fixed rows above and below, and a pager between.
type layout struct {
	top, head, foot []line
	side            []line // beside head and the pager
	pager           pager
	cursor          *tea.Cursor
}

func (c *cockpit) lay() (l layout) {
	l.top = slices.Concat([]line{c.header()}, c.alarm(), c.air())
	l.foot, l.cursor = c.footer()
	rows, width := max(c.height-len(l.top)-len(l.foot)-1, 1), c.width
	var d document
	at := &c.screenMarks[c.screen]
	switch {
	case c.dialog != nil && c.dialog.body != nil:
		d, at = c.dialog.body(width-2), &c.dialog.bookmark
	case c.screen != runsScreen:
		d = c.listing(width - 2)
	case len(c.board.runs) == 0:
		d = welcome(width - 2)
	default:
		listed := width < wide && c.choosing()
		if listed {
			l.head = append(c.runsAbove(), rule("", width))
		} else if width >= wide {
			l.side, width = c.runsBeside(rows), width-sideWidth-1
		}
		l.head = append(l.head, c.heading(width, !listed)...)
		l.head = l.head[:min(len(l.head), rows-1)]
		d, at = c.content(width-2), &c.tabMarks[c.tab]
	}
	l.pager = newPager(at, d, rows-len(l.head))
	return l
}

// air returns a blank row, if there are rows to spare.
func (c *cockpit) air() []line {
	if c.height < tall {
		return nil
	}
	return []line{nil}
}

// View implements tea.Model.
func (c *cockpit) View() tea.View {
	l := c.lay()
	middle := slices.Concat(l.head, l.pager.view(!c.choosing() || c.dialog != nil && c.dialog.body != nil))
	for i, side := range l.side {
		middle[i] = slices.Concat(side.fit(sideWidth), line{faint.of("│")}, middle[i])
	}
	sill := rule("", c.width)
	if more := (line{faint.of(" ↓ more ─")}); !l.pager.atEnd() {
		sill = append(rule("", c.width-more.width()), more...)
	}
	rows := slices.Concat(l.top, middle, []line{sill}, l.foot)
	var content strings.Builder
	for i, row := range rows[max(len(rows)-c.height, 0):] {
		if i > 0 {
			content.WriteByte('\n')
		}
		row.paint(&content, c.width)
	}
	return tea.View{Content: content.String(), Cursor: l.cursor, AltScreen: true}
}

func (s screen) String() string {
	return [...]string{"Runs", "Inbox", "Agents", "Grants", "Signals"}[s]
}

func (c *cockpit) header() line {
	left := line{inverse.and(bold).of(" pawl ")}
	counts := [screens]int{inboxScreen: c.inbox.Waiting(), signalsScreen: c.inbox.Alarms}
	for s := range screens {
		name := plain.of(s.String())
		if s == c.screen {
			name.style = current
		}
		if left = append(left, faint.of(fmt.Sprintf("  %d ", s+1)), name); counts[s] > 0 {
			left = append(left, yellow.and(bold).of(fmt.Sprintf(" (%d)", counts[s])))
		}
	}
	place := c.tilde(c.workspace)
	if room := c.width - left.width() - 3; (line{plain.of(place)}).width() > room {
		place = text.Line(filepath.Base(place), max(room, 0))
	}
	return spread(left, line{faint.of(place + " ")}, c.width)
}

func (c *cockpit) tilde(path string) string {
	if rest, ok := strings.CutPrefix(path, c.engine.Places.Home+"/"); ok {
		return "~/" + rest
	}
	return path
}

// alarm is on every screen until a human has marked the signals as seen.
func (c *cockpit) alarm() []line {
	n, ok := c.inbox.Alarm()
	if !ok {
		return nil
	}
	bar := inverse.and(red)
	keys := line{bar.of(" 5 read · m mark seen ")}
	news := line{bar.and(bold).of(fmt.Sprintf(" ! %s ", text.Count(c.inbox.Alarms, "signal"))), bar.of(fmt.Sprintf("%s %q", n.Topic, text.Line(n.Words, c.width)))}
	return []line{append(filled(news, bar, c.width-keys.width()), keys...)}
}

// filled is fit, with padding in a style.
func filled(l line, s style, width int) line {
	l = l.fit(width)
	l[len(l)-1].style = s
	return l
}

func (c *cockpit) footer() (rows []line, cursor *tea.Cursor) {
	if c.notice.Words != "" {
		rows = atMost(hang(line{plain.of(" "), mark(c.notice.Tone)}, styleOf(c.notice.Tone), c.notice.Words, c.width-3), 4)
	}
	if c.dialog == nil {
		return append(rows, c.hints()), nil
	}
	prompt, x, y := c.dialog.prompt(c.width, max(c.height/4, 1))
	if rows = append(rows, prompt...); c.dialog.editor != nil {
		cursor = tea.NewCursor(x, c.height-len(prompt)+y)
	}
	return rows, cursor
}

func keyHints(pairs ...string) (l line) {
	for pair := range slices.Chunk(pairs, 2) {
		l = append(l, plain.of(" "), accent.of(pair[0]), faint.of(" "+pair[1]+" "))
	}
	return l
}

// hints names as many of the keys that matter now as fit.
func (c *cockpit) hints() line {
	right, left := keyHints("/", "commands", "?", "help"), line{}
	var pairs []string
	switch {
	case c.choosing():
		pairs = []string{"enter", "open"}
	case c.screen != runsScreen && c.item().hint != "":
		pairs = []string{"enter", c.item().hint}
	case c.screen == runsScreen && c.tab == transcriptTab:
		pairs = []string{"enter", "fold"}
	}
	if c.screen == runsScreen && c.run() != nil {
		pairs = append(pairs, "←→", "views")
	}
	for _, command := range c.commands() {
		if command.hint != "" && command.unfit == "" {
			pairs = append(pairs, command.key, command.hint)
		}
	}
	for pair := range slices.Chunk(pairs, 2) {
		if more := slices.Concat(left, keyHints(pair...)); more.width()+right.width() < c.width {
			left = more
		}
	}
	return spread(left, right, c.width)
}

// runsInSight returns up to n runs around the selected one.
func (c *cockpit) runsInSight(n int) (rows []digest.Row) {
	runs := c.board.runs
	first := max(min(indexOf(runs, c.selected)-n/2, len(runs)-n), 0)
	for _, run := range runs[first:min(first+n, len(runs))] {
		row, ok := c.board.rows[run.ID]
		if !ok {
			row = digest.Row{Run: run, Title: string(run.ID)}
		}
		rows = append(rows, row)
	}
	return rows
}

func (c *cockpit) entry(row digest.Row) (margin span, title line, facts string) {
	margin, title = plain.of(" "), line{mark(row.Status.Tone), plain.of(row.Title)}
	if row.ID == c.selected {
		if margin, title[1].style = faint.of("▌"), bold; c.choosing() {
			margin.style = accent
		}
	}
	if row.Began.IsZero() {
		return margin, title, ""
	}
	words := []string{strings.ToLower(row.Status.Words), digest.Age(row.Began)}
	switch {
	case row.Agent != "":
		words = append(words, row.Agent)
	case c.board.foreign:
		words = append(words, text.Line(filepath.Base(row.Workspace), 16))
	default:
		words = append(words, string(row.Mode))
	}
	return margin, title, strings.Join(words, " · ")
}

func (c *cockpit) runsAbove() (rows []line) {
	for _, row := range c.runsInSight(topRuns) {
		margin, title, facts := c.entry(row)
		rows = append(rows, spread(append(line{margin}, title...), line{faint.of(facts + " ")}, c.width))
	}
	return rows
}

func (c *cockpit) runsBeside(height int) (rows []line) {
	for _, row := range c.runsInSight(height / 2) {
		margin, title, facts := c.entry(row)
		rows = append(rows, append(line{margin}, title.fit(sideWidth-2)...), line{margin, faint.of("  " + facts)}.fit(sideWidth-1))
	}
	return append(rows, make([]line, max(height-len(rows), 0))...)
}

func welcome(width int) document {
	offer := func(key, words string) []line { return hang(line{accent.of("  " + key + "  ")}, plain, words, width) }
	return documentOf(
		[]line{{bold.of("No runs yet.")}, nil},
		offer("n", "Deliver a change. pawl fixes the criteria first, runs the checks itself, and has the work reviewed."),
		offer("t", "Talk to an agent about this workspace."),
		offer("v", "Verify your uncommitted work. That needs no model."),
		[]line{nil},
		aside("Work goes on when you leave. To see a whole delivery first, run pawl demo in a shell.", width))
}

// show goes to a run.
func (c *cockpit) show(id event.RunID) {
	c.screen, c.opened = runsScreen, true
	if id != c.selected {
		c.selectRun(id)
	}
}
