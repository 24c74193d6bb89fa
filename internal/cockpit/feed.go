package cockpit

import (
	"cmp"
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/report/digest"
	"pawl/internal/rundir"
)

const (
	// pause is the least time between two readings, however fast events come.
	pause = 40 * time.Millisecond
	// heartbeat is the most: the death of a run's process rings no bell.
	heartbeat = time.Second
	// earlierTurns is how far back a conversation is shown.
	earlierTurns = 20
)

// A wish is what the screen needs to have read.
type wish struct {
	run        event.RunID // empty for the newest
	everywhere bool        // the runs of every workspace
	reach      int         // how many rows on either side of run can be in sight
	diff       bool
}

// What a feed sends. Nothing changes a message once it is sent.
type (
	board struct {
		wish   wish
		runs   []journal.Run
		rows   map[event.RunID]digest.Row
		chosen journal.Run
		run    *digest.Run // the chosen one, or nil before it has been read
		leases []journal.Lease
		// foreign means that runs are not only this workspace's.
		foreign bool
	}
	story struct {
		run event.RunID
		// A conversation's turns come before the moments, and open calls after.
		turns, moments, open []digest.Moment
		stages               digest.Stages
	}
	changes struct {
		run  event.RunID
		diff digest.Diff
	}
	fault struct{ error }
)

// A feed reads the journal for the screen, so that no key waits for the disk.
type feed struct {
	engine    *engine.Engine
	workspace string
	settled   map[event.RunID]digest.Row // of runs that can no longer change
	windows   map[string]int
	reading   *reading
}

// A reading is one run, as far as it has been read.
type reading struct {
	record     *rundir.Record
	turns      []digest.Moment
	transcript digest.Transcript
	timeline   digest.Timeline
	last       event.ID
	// edited is the last event that could change the diff, and diffed what it was
	// when that was last read.
	edited, diffed event.ID
}

func newFeed(e *engine.Engine, workspace string) *feed {
	return &feed{engine: e, workspace: workspace, settled: map[event.RunID]digest.Row{}, windows: map[string]int{}}
}

// follow sends what is wished for, whenever either that or the journal changes.
func (f *feed) follow(ctx context.Context, wishes <-chan wish, send func(tea.Msg)) {
	rung, stop := f.engine.Journal.Listen()
	defer stop()
	for w := <-wishes; ; {
		if err := f.read(ctx, w, wishes, send); err != nil && ctx.Err() == nil {
			send(fault{err})
		}
		select {
		case <-ctx.Done():
			return
		case w = <-wishes:
		case <-rung:
			time.Sleep(pause)
		case <-time.After(heartbeat):
		}
	}
}

func (f *feed) read(ctx context.Context, w wish, wishes <-chan wish, send func(tea.Msg)) error {
	b, err := f.list(w)
	if err == nil && len(b.runs) > 0 {
		b.run, err = f.open(b.chosen)
	}
	if err != nil {
		return err
	}
	if send(b); b.run == nil {
		return nil
	}
	r := f.reading
	if done, err := r.catchUp(func() bool { return ctx.Err() != nil || len(wishes) > 0 }); !done {
		return err
	}
	if send(f.story()); !w.diff || r.diffed == max(r.edited, r.record.Last()) {
		return nil
	}
	secrets, err := f.engine.Secrets(r.record.Workspace)
	if err != nil {
		return err
	}
	diff, err := digest.ReadDiff(f.engine.Journal, b.run, secrets)
	if err == nil {
		r.diffed = max(r.edited, r.record.Last())
		send(changes{b.run.ID, diff})
	}
	return err
}

// list reads the runs. It is all that the first frame waits for.
func (f *feed) list(w wish) (b board, err error) {
	b = board{wish: w, rows: map[event.RunID]digest.Row{}}
	if b.runs, err = f.engine.Journal.Runs(); err != nil || len(b.runs) == 0 {
		return b, err
	}
	local := slices.DeleteFunc(slices.Clone(b.runs), func(r journal.Run) bool { return r.ID != w.run && !f.isLocal(r) })
	if b.foreign = w.everywhere || !slices.ContainsFunc(local, f.isLocal); !b.foreign {
		b.runs = local
	}
	at := max(indexOf(b.runs, w.run), 0)
	b.chosen = b.runs[at]
	for _, run := range b.runs[max(at-w.reach, 0):min(at+w.reach+1, len(b.runs))] {
		if b.rows[run.ID], err = f.row(run); err != nil {
			return b, err
		}
	}
	b.leases, err = f.engine.Journal.Leases()
	return b, err
}

// open brings the reading up to how a run now stands.
func (f *feed) open(run journal.Run) (*digest.Run, error) {
	if f.reading == nil || f.reading.record.ID != run.ID {
		record, err := rundir.Load(f.engine.Journal, run)
		if err != nil {
			return nil, err
		}
		f.reading = &reading{record: record}
	} else if err := f.reading.record.Refresh(); err != nil {
		return nil, err
	}
	return digest.Of(f.reading.record), nil
}

func (f *feed) isLocal(r journal.Run) bool {
	return policy.Within(f.workspace, r.Workspace) || policy.Within(r.Workspace, f.workspace)
}

func indexOf(runs []journal.Run, id event.RunID) int {
	return slices.IndexFunc(runs, func(r journal.Run) bool { return r.ID == id })
}

func (f *feed) row(run journal.Run) (digest.Row, error) {
	if row, ok := f.settled[run.ID]; ok {
		return row, nil
	}
	row, err := digest.ReadRow(f.engine.Journal, run)
	if err == nil && row.Status.Tone == digest.Good {
		f.settled[run.ID] = row
	}
	return row, err
}

// catchUp takes in the run's new steps, unless it is overtaken by another wish.
func (r *reading) catchUp(overtaken func() bool) (done bool, _ error) {
	spoken, timed := digest.TranscriptFacts(), digest.TimelineFacts()
	for e, err := range r.record.Journal().Events(journal.Query{Run: r.record.ID, After: r.last}) {
		if err != nil || overtaken() {
			return false, err
		}
		said, err1 := spoken.Read(e)
		moved, err2 := said, error(nil)
		if said == nil || timed[e.Topic] == nil { // A turn is in both, and is decoded once.
			moved, err2 = timed.Read(e)
		}
		if err := cmp.Or(err1, err2); err != nil {
			return false, err
		}
		if r.transcript.Apply(e, said); moved != nil {
			r.timeline.Apply(e, moved)
		}
		if r.last = e.ID; event.Filter("fact/workspace/#").Match(e.Topic) {
			r.edited = e.ID
		}
	}
	return true, nil
}

func (f *feed) story() story {
	r := f.reading
	if r.turns == nil && r.record.Mode == delivery.Exec {
		r.turns = f.conversation(r.record)
	}
	s := story{run: r.record.ID, turns: r.turns, stages: r.timeline.Stages()}
	s.moments, s.open = r.transcript.Moments()
	for i := range s.stages {
		s.stages[i].Window = cmp.Or(s.stages[i].Window, f.window(s.stages[i].Model))
	}
	return s
}

// conversation returns what was said before a run's own agent began.
func (f *feed) conversation(record *rundir.Record) (turns []digest.Moment) {
	asked := func(r *rundir.Record) digest.Moment {
		return digest.Moment{Kind: digest.Asked, Tone: digest.Neutral, At: r.Began, Verb: cmp.Or(string(r.Origin.Mail.Sender), "you"), Text: r.Task}
	}
	turns = append(turns, asked(record))
	for range earlierTurns {
		if record.Origin.Follows == "" {
			break
		}
		var err error
		if record, err = f.engine.Find(string(record.Origin.Follows)); err != nil {
			break // It has been deleted.
		}
		if len(record.Handoffs) > 0 {
			turns = append(turns, digest.Moment{Kind: digest.Spoke, Tone: digest.Neutral, Verb: "says", Text: record.Handoffs[0].Summary})
		}
		turns = append(turns, asked(record))
	}
	slices.Reverse(turns)
	return turns
}

// window returns the size of a model's context, or zero if that is not known.
func (f *feed) window(model string) int {
	if _, known := f.windows[model]; !known && model != "" {
		settings, _ := config.User(f.engine.Places) // A fault shows when work is started.
		endpoint, _ := f.engine.Catalog(settings).Resolve(model)
		f.windows[model] = endpoint.Facts.Window
	}
	return f.windows[model]
}

// watchInbox sends the inbox whenever it may have changed. It has a goroutine of
// its own, because its first reading passes over all the mail there has been.
func watchInbox(ctx context.Context, j *journal.Journal, porter *digest.Porter, send func(tea.Msg)) {
	rung, stop := j.Listen("in/#", "signal/#", "fact/ask/#", "fact/grant/#")
	defer stop()
	for {
		if inbox, err := porter.Inbox(); err != nil {
			send(fault{err})
		} else {
			send(inbox)
		}
		select {
		case <-ctx.Done():
			return
		case <-rung:
			time.Sleep(pause)
		}
	}
}
