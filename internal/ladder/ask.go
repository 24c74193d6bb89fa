package ladder

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"pawl/internal/event"
)

// The limits of an ask and of its answer.
const (
	MaxText    = 16 << 10 // bytes of a question with its options, or of an answer
	MaxOptions = 20
	maxWait    = 366 * 24 * time.Hour
)

// A Question is what a role wants to know.
type Question struct {
	// Call tells the asks of one role apart. The same call finds the same ask.
	Call    string   `json:"call"`
	Text    string   `json:"question"`
	Options []string `json:"options,omitempty"`
	// At the Deadline the ask ends with the Default, which may be empty.
	Deadline time.Time `json:"deadline,omitzero"`
	Default  string    `json:"default,omitempty"`
	// Mail is the message that the asking run is handling, if any.
	Mail event.ID `json:"mail,omitempty"`
}

// Topic implements event.Fact.
func (Question) Topic() event.Topic { return "fact/ask/asked" }

func (q Question) check() error {
	switch {
	case strings.TrimSpace(q.Text) == "":
		return event.Usagef("the question is empty")
	case len(q.Options) > MaxOptions:
		return event.Usagef("a question has at most %d options", MaxOptions)
	case len(q.Text)+len(q.Default)+len(strings.Join(q.Options, "")) > MaxText:
		return event.Usagef("a question with its options is at most %d KB; shorten it", MaxText>>10)
	case time.Until(q.Deadline) > maxWait:
		return event.Usagef("a deadline is at most a year away")
	case q.Default != "" && q.Deadline.IsZero():
		return event.Usagef("a default needs a deadline")
	case q.Default != "" && len(q.Options) > 0 && !slices.Contains(q.Options, q.Default):
		return event.Usagef("the default must be one of the options")
	}
	return nil
}

// choose lets a number stand for an option. Other words pass, since the human
// may know of a better one.
func (q Question) choose(text string) string {
	if n, err := strconv.Atoi(text); err == nil && n >= 1 && n <= len(q.Options) && !slices.Contains(q.Options, text) {
		return q.Options[n-1]
	}
	return text
}

// An Ask is a question that has been put.
type Ask struct {
	ID     event.ID     `json:"id"`
	Run    event.RunID  `json:"run"`
	Sender event.Sender `json:"sender"`
	At     time.Time    `json:"at"`
	Question
	Answer *Answer `json:"answer,omitempty"` // nil while it is open
}

// An Ending is how an ask came to an end.
type Ending string

// The endings.
const (
	Answered  Ending = "answered"
	Expired   Ending = "expired"
	Withdrawn Ending = "withdrawn"
)

// An Answer ends an ask.
type Answer struct {
	Ask    event.ID `json:"ask"`
	Ending Ending   `json:"ending"`
	// Text is a human's words, and empty unless the ask was Answered. A default
	// is never put here, so that no caller can take one for consent.
	Text string `json:"text,omitempty"`
}

// Topic implements event.Fact.
func (Answer) Topic() event.Topic { return "fact/ask/ended" }

// Result returns what to tell the role that put a, which has ended.
func (a Ask) Result() string {
	switch {
	case a.Answer.Ending == Answered:
		return a.Answer.Text
	case a.Answer.Ending == Expired && a.Default != "":
		return "[pawl: no human answered in time, so your default applies. It grants, waives and authorizes nothing.]\n" + a.Default
	default:
		return "[pawl: no human answered.]"
	}
}
