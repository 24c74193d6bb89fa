package digest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"sync"

	"pawl/internal/event"
	"pawl/internal/grant"
	"pawl/internal/journal"
	"pawl/internal/ladder"
)

// recent is how many signals, and how many letters, are kept. All are counted.
const recent = 200

// Seen records that a human has read the signals and letters up to an event. It
// shares the lane of the asks, so finding it costs nothing.
type Seen struct {
	UpTo event.ID `json:"up_to"`
}

// Topic implements event.Fact.
func (Seen) Topic() event.Topic { return "fact/ask/seen" }

// A Notice is a signal, or a letter to the owner that needs no answer.
type Notice struct {
	event.Event
	Words  string
	Unseen bool
}

// An Inbox is all that waits for a human, at one moment.
type Inbox struct {
	Asks []ladder.Ask
	// Accounts are all, and Requests those with a grant that is pending.
	Accounts, Requests []grant.Account
	// Signals and Letters are the most recent, newest first.
	Signals, Letters []Notice
	// Alarms and Unread count the signals and the letters that nobody has seen.
	Alarms, Unread int
	// Last is the newest notice.
	Last event.ID
}

// Waiting counts what needs a human's word or eye, signals aside.
func (in Inbox) Waiting() int { return len(in.Asks) + len(in.Requests) + in.Unread }

// Alarm returns the newest signal that nobody has seen.
func (in Inbox) Alarm() (Notice, bool) {
	if i := slices.IndexFunc(in.Signals, func(n Notice) bool { return n.Unseen }); i >= 0 {
		return in.Signals[i], true
	}
	return Notice{}, false
}

// A Porter keeps up with an inbox. It is safe for concurrent use.
type Porter struct {
	journal *journal.Journal
	asks    *ladder.Ladder
	grants  *grant.Ledger

	mu               sync.Mutex
	signals, letters pile
}

// A pile is the notices on one filter.
type pile struct {
	filter event.Filter
	after  event.ID
	kept   []Notice   // oldest first
	urgent []event.ID // of all that need to be seen
}

// NewPorter returns the porter of j. It reads nothing until it is asked.
func NewPorter(j *journal.Journal, asks *ladder.Ladder, grants *grant.Ledger) *Porter {
	return &Porter{journal: j, asks: asks, grants: grants, signals: pile{filter: "signal/#"}, letters: pile{filter: event.Filter(event.Owner)}}
}

// Inbox returns what waits now.
func (p *Porter) Inbox() (in Inbox, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if in.Asks, err = p.asks.Inbox(); err != nil {
		return in, err
	}
	if in.Accounts, err = p.grants.Accounts(); err != nil {
		return in, err
	}
	in.Requests = slices.DeleteFunc(slices.Clone(in.Accounts), func(a grant.Account) bool { return len(a.In(grant.Pending)) == 0 })
	seen, err := p.seen()
	if err = cmp.Or(err, p.signals.catchUp(p.journal), p.letters.catchUp(p.journal)); err != nil {
		return in, err
	}
	in.Signals, in.Alarms = p.signals.since(seen)
	in.Letters, in.Unread = p.letters.since(seen)
	// The letters were read second, so one may be newer than a signal that was missed.
	in.Last = min(p.signals.after, p.letters.after)
	return in, nil
}

// seen returns the last notice that has been read, or zero.
func (p *Porter) seen() (event.ID, error) {
	e, err := p.journal.First(journal.Query{Topics: []event.Filter{event.Filter(Seen{}.Topic())}, Newest: true})
	if e.ID == 0 {
		return 0, err
	}
	seen, err := event.Decode[Seen](e)
	return seen.UpTo, err
}

// See records that the notices up to an event have been read. It never makes one
// unread again, as a page that has gone stale would.
func (p *Porter) See(upTo event.ID) error {
	if seen, err := p.seen(); err != nil || upTo <= seen {
		return err
	}
	return p.journal.Thread("", event.Human).Record(Seen{upTo})
}

func (p *pile) catchUp(j *journal.Journal) error {
	last, err := j.Last()
	if err != nil {
		return err
	}
	for e, err := range j.Events(journal.Query{Topics: []event.Filter{p.filter}, After: p.after, Before: last + 1}) {
		if err != nil {
			return err
		}
		// A human who cancels or steers a run needs no telling.
		n := Notice{Event: e, Unseen: e.Sender != event.Human || e.Correlation == ""}
		if p.after, p.kept = e.ID, append(p.kept[max(len(p.kept)-recent+1, 0):], n); n.Unseen {
			p.urgent = append(p.urgent, e.ID)
		}
	}
	p.after = last
	return nil
}

func (p *pile) since(seen event.ID) (notices []Notice, unseen int) {
	for i := range slices.Backward(p.kept) {
		n := &p.kept[i]
		if n.Unseen = n.Unseen && n.ID > seen; n.Words == "" {
			n.Words = Gist(n.Payload)
		}
		notices = append(notices, *n)
	}
	read, _ := slices.BinarySearch(p.urgent, seen+1)
	p.urgent = p.urgent[read:]
	return notices, len(p.urgent)
}

// Gist returns the words of a payload if those are plainly what it is for, and
// else its JSON.
func Gist(payload json.RawMessage) string {
	var fields struct{ Why, Text, Message, Reason, Question, Task string }
	var words string
	_ = json.Unmarshal(payload, &fields) // A payload may have any shape.
	_ = json.Unmarshal(payload, &words)
	if bytes.Equal(payload, []byte("{}")) {
		return ""
	}
	return cmp.Or(words, fields.Why, fields.Text, fields.Message, fields.Reason, fields.Question, fields.Task, string(payload))
}
