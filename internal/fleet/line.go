package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/rundir"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// ErrFenced means that another worker has taken a run over.
var ErrFenced = errors.New("another worker has taken the run over")

// spillHeader names the blob that holds a message too large for the stream.
const spillHeader = "Pawl-Blob"

// A word is what a submitter says to a run. Its JSON form is a stored format.
type word struct {
	Order *order `json:"order,omitempty"` // in the first
	// Wish asks for the run to be driven to an end, with these choices.
	Wish *engine.Choices `json:"wish,omitempty"`
	// Said is a human's event. An ID in it is the log's.
	Said  *journal.Row `json:"said,omitempty"`
	Blobs []tree.Hash  `json:"blobs,omitempty"`
}

type order struct {
	Request delivery.Requested `json:"request"`
	Parcel  workspace.Parcel   `json:"parcel"`
	Labels  Labels             `json:"labels"`
}

// An entry is what a worker appends to a run's log. Its first has no rows, and
// fences the worker before. Its JSON form is a stored format.
type entry struct {
	Worker string `json:"worker"`
	Ticket uint64 `json:"ticket"`
	Wish   uint64 `json:"wish"` // the sequence number of the word that it serves

	Rows  []journal.Row `json:"rows,omitempty"`
	Blobs []tree.Hash   `json:"blobs,omitempty"`
	// Left means that the wish is served. Refusal says why, if the run has no end.
	Left    bool   `json:"left,omitempty"`
	Refusal string `json:"refusal,omitempty"`
}

// A note is one message of a line: a word or an entry.
type note struct {
	seq   uint64
	at    time.Time
	word  word
	entry *entry
}

// cancels reports whether w asks for the run to stop.
func (w word) cancels() bool { return w.Said != nil && w.Said.Topic == engine.Cancellation{}.Topic() }

// A standing is the fold of a line that tells whether it needs a worker.
type standing struct {
	Seq    uint64 `json:"seq"`    // of the last note
	Wish   uint64 `json:"wish"`   // the latest
	Served uint64 `json:"served"` // the latest that a worker has left, or that was taken back
	rundir.Hold
}

func (s standing) live() bool { return s.Wish > s.Served || s.Worker != "" }

func (s standing) after(n note) standing {
	switch s.Seq = n.seq; {
	case n.entry != nil && n.entry.Left:
		s.Served, s.Worker = max(s.Served, n.entry.Wish), ""
	case n.entry != nil:
		s.Worker = n.entry.Worker
	case n.word.Wish != nil:
		s.Wish = n.seq
	case n.word.cancels():
		s.Served = s.Wish
	}
	return s
}

// validRun reports whether a name from the fleet is fit for a subject and a folder.
func validRun(run event.RunID) bool {
	return run != "" && len(run) <= 100 && strings.Trim(string(run), letters+strings.ToUpper(letters)+"-") == ""
}

const letters = "abcdefghijklmnopqrstuvwxyz0123456789"

// read yields the notes of a run after seq, of those kinds that subject selects.
func (f *Fleet) read(ctx context.Context, subject string, run event.RunID, seq uint64) iter.Seq2[note, error] {
	return func(yield func(note, error) bool) {
		for {
			m, err := f.next(ctx, subject+string(run), seq)
			if m == nil && err == nil {
				return
			}
			var n note
			if err == nil {
				n, err = f.decode(ctx, m)
			}
			if seq = n.seq; !yield(n, err) || err != nil {
				return
			}
		}
	}
}

func (f *Fleet) decode(ctx context.Context, m *jetstream.RawStreamMsg) (n note, err error) {
	data := m.Data
	if spilled := m.Header.Get(spillHeader); spilled != "" {
		var hash tree.Hash
		if err = hash.UnmarshalText([]byte(spilled)); err == nil {
			data, err = f.get(ctx, hash)
		}
		if err != nil {
			return n, err
		}
	}
	if n.seq, n.at = m.Sequence, m.Time; strings.HasPrefix(m.Subject, wordSubject) {
		if json.Unmarshal(data, &n.word) != nil {
			n.word = word{} // It says nothing, and must not keep the others from being heard.
		}
		return n, nil
	}
	n.entry = &entry{}
	if err := json.Unmarshal(data, n.entry); err != nil {
		return n, fmt.Errorf("entry %d of the fleet's log is damaged: %w", m.Sequence, err)
	}
	return n, nil
}

// encode returns a message with an ID, so that sending it again has no effect.
func encode[T word | entry](ctx context.Context, f *Fleet, subject string, value T) (*nats.Msg, error) {
	data, err := json.Marshal(value)
	m := &nats.Msg{Subject: subject, Data: data, Header: nats.Header{jetstream.MsgIDHeader: {rand.Text()}}}
	if hash := tree.Sum(data); err == nil && len(data) > partSize {
		m.Data, m.Header[spillHeader], err = nil, []string{hash.String()}, f.put(ctx, hash, data)
	}
	return m, err
}

func (f *Fleet) say(ctx context.Context, run event.RunID, w word) error {
	m, err := encode(ctx, f, wordSubject+string(run), w)
	if err != nil {
		return err
	}
	return f.publish(ctx, m)
}

// append adds e to a run's log if the last entry there is after, and returns its
// sequence number once a quorum has it. Otherwise it fails with ErrFenced.
func (f *Fleet) append(ctx context.Context, run event.RunID, after uint64, e entry) (uint64, error) {
	m, err := encode(ctx, f, logSubject+string(run), e)
	if err != nil {
		return 0, err
	}
	return try(ctx, f, func(ctx context.Context) (uint64, error) {
		ack, err := f.js.PublishMsg(ctx, m, jetstream.WithExpectLastSequencePerSubject(after))
		if err == nil && !ack.Duplicate {
			return ack.Sequence, nil
		}
		if refusal, refused := errors.AsType[*jetstream.APIError](err); err != nil && (!refused ||
			refusal.ErrorCode != jetstream.JSErrCodeStreamWrongLastSequence && refusal.ErrorCode != jetstream.JSErrCodeStreamWrongLastSequenceConstant) {
			return 0, err
		}
		// What stands in the way may be this very entry, from an attempt whose reply was lost.
		switch next, err := orNil(f.runs.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(m.Subject))); {
		case err != nil:
			return 0, err
		case next == nil:
			return 0, errPending
		case next.Header.Get(jetstream.MsgIDHeader) != m.Header.Get(jetstream.MsgIDHeader):
			return 0, ErrFenced
		default:
			return next.Sequence, nil
		}
	})
}
