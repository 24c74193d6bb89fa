// Package note keeps what roles want later runs to know. A note belongs to a
// subject, a workspace or a named agent, and outlives the run that wrote it.
package note

import (
	"slices"
	"strings"
	"time"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/text"
)

// The limits of one subject's notes, all of which go into a context.
const (
	MaxText  = 1000
	MaxNotes = 40
)

// A Note is one fact, as a model or a person claims it.
type Note struct {
	ID   event.ID     `json:"id"`
	By   event.Sender `json:"by"`
	At   time.Time    `json:"at"`
	Text string       `json:"text"`
}

type written struct {
	Subject  string   `json:"subject"`
	Text     string   `json:"text,omitempty"`
	Replaces event.ID `json:"replaces,omitempty"`
}

func (written) Topic() event.Topic { return "fact/note/written" }

// List returns the notes on a subject, oldest first.
func List(j *journal.Journal, subject string) (notes []Note, err error) {
	facts := event.Reader{}
	event.Reads[written](facts)
	err = j.Replay(journal.Query{}, facts, func(e event.Event, fact event.Fact) error {
		if w := fact.(written); w.Subject == subject {
			if notes = slices.DeleteFunc(notes, func(n Note) bool { return n.ID == w.Replaces }); w.Text != "" {
				notes = append(notes, Note{e.ID, e.Sender, e.At, w.Text})
			}
		}
		return nil
	})
	return notes, err
}

// Write adds a note, replaces one, or with no words removes it. What it refuses
// is an *event.UsageError.
func Write(j *journal.Journal, by event.Sender, subject, words string, replaces event.ID) error {
	notes, err := List(j, subject)
	switch words = strings.TrimSpace(words); {
	case err != nil:
		return err
	case replaces != 0 && !slices.ContainsFunc(notes, func(n Note) bool { return n.ID == replaces }):
		return event.Usagef("there is no note %d here", replaces)
	case words == "" && replaces == 0, len(words) > MaxText:
		return event.Usagef("a note has from 1 to %d bytes of text", MaxText)
	case replaces == 0 && slices.ContainsFunc(notes, func(n Note) bool { return n.Text == words }):
		return nil
	case replaces == 0 && len(notes) >= MaxNotes:
		return event.Usagef("there are %s already; replace one", text.Count(MaxNotes, "note"))
	}
	return j.Thread("", by).Record(written{subject, words, replaces})
}
