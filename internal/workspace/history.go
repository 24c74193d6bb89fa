package workspace

import (
	"errors"
	"maps"
	"slices"
	"time"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// ErrNoBaseline means that a run stopped before it had looked at its workspace.
var ErrNoBaseline = errors.New("the run has no baseline, so it has changed nothing")

// A History is what the journal says happened to a run's workspace.
type History struct {
	Baseline Baseline

	journal *journal.Journal
	flush   func() error // commits the content that is on its way; nil unless a Workspace is open

	latest map[tree.Path]Change // the last change to each path, by anyone
	// byRun holds the run's changes. Those in a row are joined into one, so a path
	// has several only if the user changed it in between.
	byRun changesByPath
	// byUser holds what the user last left at a path, or the work of theirs that the
	// run has moved there.
	byUser    map[tree.Path]tree.Entry
	movedFrom map[tree.Path]bool       // where the run has taken the user's work away from
	movedTo   map[tree.Path]bool       // where it has taken that work to
	without   map[tree.Path]tree.Entry // the last Part of each path
	masked    []tree.Path              // secrets that came after the baseline

	shifts  []shift
	applied changesByPath // to the user's folder, by an isolated run
	undos   []Undone      // since the run last changed the user's folder; each takes back the last

	landing, landed Committing // the commit that may have been made, and the last that was
}

// A shift is the time in which one role could write in the workspace, from Enter
// until its Desk closed.
type shift struct {
	Entered
	sender event.Sender
	end    time.Time // zero while it lasts
}

func newHistory(j *journal.Journal) *History {
	return &History{
		journal: j, latest: map[tree.Path]Change{}, byRun: changesByPath{}, applied: changesByPath{},
		byUser: map[tree.Path]tree.Entry{}, movedFrom: map[tree.Path]bool{}, movedTo: map[tree.Path]bool{},
		without: map[tree.Path]tree.Entry{},
	}
}

// Load reads a run's history, and does not touch the workspace.
func Load(j *journal.Journal, run event.RunID) (*History, error) {
	facts := event.Reader{}
	event.Reads[Baseline](facts)
	event.Reads[Changed](facts)
	event.Reads[Moved](facts)
	event.Reads[Entered](facts)
	event.Reads[Left](facts)
	event.Reads[Parted](facts)
	event.Reads[Applied](facts)
	event.Reads[Undone](facts)
	event.Reads[Committing](facts)
	event.Reads[Landed](facts)
	h := newHistory(j)
	err := j.Replay(journal.Query{Run: run}, facts, func(e event.Event, fact event.Fact) error {
		h.apply(e.Sender, fact)
		return nil
	})
	if err == nil && h.Baseline.Manifest == (tree.Hash{}) {
		err = ErrNoBaseline
	}
	return h, err
}

// note stages a fact and takes it in.
func (h *History) note(thread *journal.Thread, fact event.Fact) {
	thread.Stage(fact)
	h.apply(thread.Past().Sender, fact)
}

func (h *History) apply(sender event.Sender, fact event.Fact) {
	switch fact := fact.(type) {
	case Baseline:
		h.Baseline = fact
	case Changed:
		for _, change := range fact.Changes {
			h.change(fact.By, change)
		}
	case Moved:
		for _, move := range fact {
			h.movedFrom[move.From], h.movedFrom[move.To], h.byUser[move.To] = true, false, h.latest[move.To].After
			h.movedTo[move.To] = true
		}
	case Parted:
		for _, part := range fact {
			h.without[part.Path] = part.Without
		}
	case Applied:
		h.applied.add(fact.Changes)
		h.undos = nil
	case Committing:
		h.landing = fact
	case Landed:
		h.landing, h.landed = Committing{}, h.landing
	case Entered:
		h.shifts = append(h.shifts, shift{Entered: fact, sender: sender})
	case Left:
		if len(h.shifts) > 0 { // Another machine's history may hold anything.
			h.shifts[len(h.shifts)-1].end = fact.At
		}
	case Undone:
		h.undos = append(h.undos, fact)
	}
}

// change enters one change in the history.
func (h *History) change(by Author, c Change) {
	h.latest[c.Path] = c
	if by == Run && !h.Baseline.Isolated {
		h.undos = nil
	}
	spans := h.byRun[c.Path]
	switch last := len(spans) - 1; {
	case by == User:
		h.byUser[c.Path], h.movedFrom[c.Path] = c.After, false
		if c.Standing == Secret && !slices.Contains(h.masked, c.Path) {
			h.masked = append(h.masked, c.Path)
		}
	case last >= 0 && spans[last].After == c.Before:
		spans[last].After, spans[last].Standing = c.After, c.Standing
	default:
		h.byRun[c.Path] = append(spans, c)
	}
}

// Interrupted reports whether a shift is open. In a history that has just been
// loaded, that means that the run's process died while a role could write.
func (h *History) Interrupted() bool {
	return len(h.shifts) > 0 && h.shifts[len(h.shifts)-1].end.IsZero()
}

// withoutRun returns what would be at a path that the run has changed, had it not.
func (h *History) withoutRun(path tree.Path) tree.Entry {
	if without, ok := h.without[path]; ok {
		return without
	}
	return h.byRun[path][0].Before
}

// netChanges returns each path that the run has changed, from how it would otherwise
// be to how it now is, in order. One that holds the user's secrets is theirs.
func (h *History) netChanges() (changes []Change) {
	for _, path := range slices.Sorted(maps.Keys(h.byRun)) {
		c := h.latest[path]
		c.Before = h.withoutRun(path)
		if c.Before != c.After && !slices.Contains(h.masked, path) {
			changes = append(changes, c)
		}
	}
	return changes
}

// Changes returns the run's changes to source files, in order of path.
func (h *History) Changes() (changes []tree.Change) {
	for _, c := range h.netChanges() {
		c.Before, c.After = fileOnly(c.Before), fileOnly(c.After)
		if c.Standing.IsSource() && c.Before != c.After {
			changes = append(changes, c.Change)
		}
	}
	return changes
}

func fileOnly(e tree.Entry) tree.Entry {
	if e.IsFile() {
		return e
	}
	return tree.Entry{}
}

// Paths returns the path of each change.
func Paths(changes []tree.Change) []tree.Path {
	paths := make([]tree.Path, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}
