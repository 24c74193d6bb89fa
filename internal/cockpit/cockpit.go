// Package cockpit is the terminal's view of every run, and of all that waits for
// a human.
//
// It is a projection of the journal, and its actions are messages: it holds no
// claim, and work that it starts has a process of its own. So nothing that
// happens to the terminal touches a run, and opening it again shows the same.
//
// Words reach the screen only through [line.paint], which lets none control it.
// Content scrolls in the middle; prompts are in the bottom rows, in inverse, and
// content gets neither.
package cockpit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/term"

	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/report/digest"
)

// Frames are drawn on a tick, so this bounds the wait for a key's answer. A tick
// with nothing new writes nothing.
const framesPerSecond = 120

// goodNews is how long that stays on the screen. Bad news stays until a key is pressed.
const goodNews = 8 * time.Second

// Run shows the cockpit on a terminal until the user leaves it, or ctx ends.
func Run(ctx context.Context, e *engine.Engine, workspace string, in io.Reader, out io.Writer) error {
	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c, f := newCockpit(ctx, e, workspace), newFeed(e, workspace)
	first, err := f.list(c.wish())
	if err != nil {
		return err
	}
	c.terminal, _ = out.(*os.File)
	c.take(first) // That leaves the feed its first wish.
	program := tea.NewProgram(c, tea.WithContext(ctx), tea.WithInput(in), tea.WithOutput(out), tea.WithEnvironment(e.Environ),
		tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())
	background.Go(func() { f.follow(ctx, c.wishes, program.Send) })
	background.Go(func() { watchInbox(ctx, e.Journal, c.porter, program.Send) })
	_, err = program.Run()
	c.acting.Wait() // Work that was ordered just before leaving still starts.
	if errors.Is(err, tea.ErrProgramKilled) && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// A screen is one of the cockpit's main views.
type screen int

const (
	runsScreen screen = iota
	inboxScreen
	agentsScreen
	grantsScreen
	signalsScreen
	screens
)

// A tab is one view of a run.
type tab int

const (
	evidenceTab tab = iota
	transcriptTab
	diffTab
	findingsTab
	timelineTab
	tabs
)

type cockpit struct {
	ctx       context.Context
	engine    *engine.Engine
	porter    *digest.Porter
	workspace string
	terminal  *os.File
	wishes    chan wish
	wished    wish
	acting    sync.WaitGroup

	// What the journal says.
	board   board
	story   story
	changes changes
	inbox   digest.Inbox
	agents  map[string]config.Agent

	// Where the user is.
	width, height int
	sized         bool // by the terminal, and not by default
	screen        screen
	selected      event.RunID
	everywhere    bool
	opened        bool // the keys move within the run, and not among the runs
	tab           tab
	screenMarks   [screens]bookmark
	tabMarks      [tabs]bookmark
	// A moment is unfolded if either flipped or unfoldAll says so, but not both.
	flipped   map[int]bool
	unfoldAll bool
	dialog    *dialog
	drafts    map[string]string // by a dialog's title
	notice    digest.Point
	noticed   time.Time
}

func newCockpit(ctx context.Context, e *engine.Engine, workspace string) *cockpit {
	return &cockpit{
		ctx: ctx, engine: e, workspace: workspace, porter: digest.NewPorter(e.Journal, e.Asks(), e.Grants()),
		wishes: make(chan wish, 1), width: 80, height: 24, flipped: map[int]bool{}, drafts: map[string]string{},
	}
}

// Init implements tea.Model.
func (*cockpit) Init() tea.Cmd { return nil }

// Update implements tea.Model. It never waits for the journal.
func (c *cockpit) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := c.take(msg)
	return c, cmd
}

func (c *cockpit) take(msg tea.Msg) (cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if c.sized { // A frame that was on its way can have set scrolling margins of the old height.
			cmd = tea.Sequence(tea.Raw("\x1b[r"), tea.ClearScreen)
		}
		c.width, c.height, c.sized = cmp.Or(msg.Width, c.width), cmp.Or(msg.Height, c.height), true
	case tea.KeyPressMsg:
		c.notice = digest.Point{}
		cmd = c.press(msg)
	case tea.PasteMsg:
		if c.dialog != nil && c.dialog.editor != nil {
			c.dialog.editor.insert(msg.Content)
		}
	case board:
		cmd = c.missedResize()
		if c.notice.Tone == digest.Good && time.Since(c.noticed) > goodNews {
			c.notice = digest.Point{}
		}
		if msg.wish.run == c.selected || c.selected == "" {
			if c.board = msg; msg.chosen.ID != c.selected {
				c.selectRun(msg.chosen.ID)
			}
		}
	case story:
		c.story = msg
	case changes:
		c.changes = msg
	case digest.Inbox:
		if msg.Alarms > c.inbox.Alarms || len(msg.Asks) > len(c.inbox.Asks) {
			cmd = tea.Raw("\a")
		}
		c.inbox = msg
	case fault:
		c.notice = digest.Point{Tone: digest.Bad, Words: msg.Error()}
	case outcome:
		cmd = msg(c)
	}
	if w := c.wish(); w != c.wished {
		select {
		case <-c.wishes: // Only the latest counts.
		default:
		}
		c.wished = w
		c.wishes <- w
	}
	return cmd
}

// missedResize asks for the size again if it is not as last told. Bubble Tea listens
// only from after the first frame, and a new window is often resized just then.
func (c *cockpit) missedResize() tea.Cmd {
	if width, height, err := term.GetSize(int(c.terminal.Fd())); err == nil && width*height > 0 && (width != c.width || height != c.height) {
		return tea.RequestWindowSize
	}
	return nil
}

func (c *cockpit) wish() wish {
	return wish{run: c.selected, everywhere: c.everywhere, reach: c.height/2 + 1, diff: c.tab == diffTab}
}

func (c *cockpit) selectRun(id event.RunID) {
	if c.selected == "" && c.board.rows[id].Mode == delivery.Exec {
		c.tab = transcriptTab
	}
	c.selected, c.tabMarks, c.flipped = id, [tabs]bookmark{}, map[int]bool{}
}

// run returns the selected run, or nil while that has not been read.
func (c *cockpit) run() *digest.Run {
	if r := c.board.run; r != nil && r.ID == c.selected {
		return r
	}
	return nil
}

// told returns the selected run's story, which is empty until it has been read.
func (c *cockpit) told() story {
	if c.story.run == c.selected {
		return c.story
	}
	return story{}
}

// choosing reports whether the keys move among the runs.
func (c *cockpit) choosing() bool {
	return c.screen == runsScreen && !c.opened && len(c.board.runs) > 1
}

func (c *cockpit) press(msg tea.KeyPressMsg) tea.Cmd {
	key := msg.String()
	if key == "ctrl+z" {
		return tea.Suspend
	}
	if c.dialog != nil {
		return c.pressInDialog(msg)
	}
	for _, command := range c.commands() {
		if command.key == key {
			return c.perform(command)
		}
	}
	switch key {
	case "ctrl+c":
		return tea.Quit
	case ":", "ctrl+p":
		return c.openPalette()
	case "tab", "right", "l":
		return c.turn(1)
	case "shift+tab", "left", "h":
		return c.turn(-1)
	case "enter":
		return c.enter()
	case "esc":
		return c.escape()
	default:
		if !c.choosing() || !c.pressInList(key) {
			c.lay().pager.press(key)
		}
	}
	return nil
}

// turn goes to the next view of a run, or elsewhere to the next screen.
func (c *cockpit) turn(by int) tea.Cmd {
	if c.screen != runsScreen {
		return c.visit((c.screen + screens + screen(by)) % screens)
	}
	c.tab = (c.tab + tabs + tab(by)) % tabs
	return nil
}

func (c *cockpit) pressInList(key string) bool {
	at, last := indexOf(c.board.runs, c.selected), len(c.board.runs)-1
	switch key {
	case "down", "j":
		at++
	case "up", "k":
		at--
	case "home", "g":
		at = 0
	case "end", "G":
		at = last
	default:
		return false
	}
	if id := c.board.runs[min(max(at, 0), last)].ID; id != c.selected {
		c.selectRun(id)
	}
	return true
}

func (c *cockpit) enter() tea.Cmd {
	switch {
	case c.choosing():
		c.opened = true
	case c.screen != runsScreen:
		if item := c.item(); item.enter != nil {
			return item.enter()
		}
	case c.tab == transcriptTab && c.told().length() > 0:
		at := c.lay().pager.cursor
		c.flipped[at], c.tabMarks[transcriptTab].held = !c.flipped[at], true
		c.lay().pager.choose(at)
	}
	return nil
}

// escape steps back, and from the top offers to stop a run that is at work.
func (c *cockpit) escape() tea.Cmd {
	switch r := c.run(); {
	case c.screen != runsScreen:
		c.screen = runsScreen
	case c.opened && len(c.board.runs) > 1:
		c.opened = false
	case r != nil && r.Running:
		return c.cancel()
	}
	return nil
}
