package digest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"pawl/internal/agent"
	"pawl/internal/check"
	"pawl/internal/event"
	"pawl/internal/model"
	"pawl/internal/text"
)

// A MomentKind is what happened at one point of a transcript.
type MomentKind string

// The kinds of moment.
const (
	Briefed MomentKind = "briefed" // a context starts
	Asked   MomentKind = "asked"   // a turn of a conversation
	Told    MomentKind = "told"
	Thought MomentKind = "thought"
	Spoke   MomentKind = "spoke"
	Called  MomentKind = "called"
	Checked MomentKind = "checked"
	Retried MomentKind = "retried"
)

// A Moment is one thing that was said or done. A call and its result are one.
type Moment struct {
	Kind   MomentKind
	Sender event.Sender
	At     time.Time
	Tone   Tone
	// Verb is pawl's own word, or a tool's name. Subject, Input and Text are not pawl's.
	Verb, Subject string
	// Input is a call's arguments, where Subject does not hold them all.
	Input, Text string
}

// A Transcript folds the facts of a run's roles and checks. Its zero value is ready.
type Transcript struct {
	moments []Moment
	calls   []model.Call // that have no result yet
	caller  event.Event
}

// TranscriptFacts returns a reader of the facts that a Transcript needs.
func TranscriptFacts() event.Reader {
	facts := agent.Transcript()
	event.Reads[check.Receipt](facts)
	return facts
}

// Moments returns those that are over, which never change, and the calls that
// have no result yet.
func (t *Transcript) Moments() (over, open []Moment) {
	for _, call := range t.calls {
		open = append(open, t.describe(call))
	}
	return slices.Clip(t.moments), open
}

// Apply takes in the run's next fact.
func (t *Transcript) Apply(e event.Event, fact event.Fact) {
	add := func(m Moment) {
		m.Sender, m.At = e.Sender, e.At
		t.moments = append(t.moments, m)
	}
	switch f := fact.(type) {
	case agent.Opened:
		m := Moment{Kind: Briefed, Tone: Neutral, Verb: "starts", Subject: f.Model, Text: f.Text}
		if t.calls = nil; f.Compacted > 0 {
			m.Verb = fmt.Sprintf("compacts %s tokens", Tokens(f.Compacted))
		}
		add(m)
	case agent.Said:
		add(Moment{Kind: Told, Tone: Neutral, Verb: "is told", Text: f.Text})
	case agent.Heard:
		if strings.TrimSpace(f.Thinking) != "" {
			add(Moment{Kind: Thought, Tone: Neutral, Verb: "thinks", Text: f.Thinking})
		}
		if strings.TrimSpace(f.Text) != "" {
			add(Moment{Kind: Spoke, Tone: Neutral, Verb: "says", Text: f.Text})
		}
		t.calls, t.caller = f.Calls, e
	case agent.Answered:
		if i := slices.IndexFunc(t.calls, func(c model.Call) bool { return c.ID == f.Call }); i >= 0 {
			m := t.describe(t.calls[i])
			if m.Tone, m.Text, t.calls = Neutral, f.Text, slices.Concat(t.calls[:i], t.calls[i+1:]); f.Failed {
				m.Tone = Bad
			}
			add(m)
		}
	case agent.Renewed:
		add(Moment{Kind: Told, Tone: Neutral, Verb: fmt.Sprint("starts stint ", f.Stint)})
	case agent.Retried:
		add(Moment{Kind: Retried, Tone: Wary, Verb: "retries", Subject: f.Cause})
	case check.Receipt:
		m := Moment{Kind: Checked, Tone: Neutral, Verb: "pawl checks", Subject: f.Command, Text: fmt.Sprintf("%v, on %s", f, f.Tree.Describe())}
		if f.Tree == check.Final || f.Tree == check.OldTests { // On the others, red is no bad news.
			m.Tone = Outcome(f).Tone
		}
		add(m)
	}
}

func (t *Transcript) describe(call model.Call) Moment {
	var args struct {
		Command, Path, Question, Topic, Summary, Content string
		Edits                                            []text.Edit
	}
	m := Moment{Kind: Called, Sender: t.caller.Sender, At: t.caller.At, Tone: Busy, Verb: call.Name, Input: call.Args}
	if json.Unmarshal([]byte(call.Args), &args) != nil {
		return m
	}
	switch m.Subject = args.Command + args.Path + args.Question + args.Topic + args.Summary; call.Name {
	case "bash", "read":
		m.Input = ""
	case "write":
		m.Input = args.Content
	case "edit":
		var input strings.Builder
		for _, edit := range args.Edits {
			fmt.Fprintf(&input, "- %s\n+ %s\n", strings.ReplaceAll(edit.Old, "\n", "\n- "), strings.ReplaceAll(edit.New, "\n", "\n+ "))
		}
		m.Input = input.String()
	}
	return m
}
