package agent

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/model"
	"pawl/internal/secret"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// A memory is the fold of a transcript.
type memory struct {
	conversation Conversation
	pending      []model.Call // of the last turn, without a result
	silent       *model.Turn  // the last turn, if it called nothing and has no reply
	replayed     bool         // the last turn came from the journal
	begun        bool         // the first pending call had started an effect in an earlier process
	void         bool         // the pending calls follow one that was cut off
	altered      bool         // a turn came back without its secret, so the provider would not know it
	mail         event.ID

	steps, nudges, futile int
	diagnosing            bool // the model has been told to, since its last action of use
	stint                 stint
	marks                 map[string]bool
	results               map[tree.Hash]bool // of each call with its text, since the source last changed

	// What a compaction recalls.
	recent      []string // the last steps in brief
	unread      []string // the results that the model has yet to see
	letters     string   // all its mail
	compactions int      // since the last turn
}

func (p *Player) replay() error {
	p.marks, p.results, p.stint = map[string]bool{}, map[tree.Hash]bool{}, stint{number: 1, began: time.Now()}
	facts := Transcript()
	event.Reads[gate.Intent](facts)
	return p.Thread.Journal().Replay(p.Thread.Past(), facts, func(_ event.Event, fact event.Fact) error {
		if intent, ok := fact.(gate.Intent); ok {
			p.begun = p.begun || len(p.pending) > 0 && intent.Effect != gate.Restore
			return nil
		}
		p.apply(fact)
		if turn, ok := fact.(Heard); ok && turn.Raw == nil {
			p.altered = p.altered || strings.Contains(fmt.Sprint(turn.Text, turn.Thinking, turn.Calls), secret.MarkerPrefix)
		}
		p.replayed = true
		return nil
	})
}

func (p *Player) apply(fact event.Fact) {
	switch fact := fact.(type) {
	case Opened:
		p.conversation = p.Converse(fact.Opening)
		p.conversation.Say(fact.Text)
		p.altered = false
		clear(p.results) // What it has forgotten, it may look up again.
		if fact.Compacted > 0 {
			p.compactions++
		}
	case Said:
		p.conversation.Say(fact.Text)
		p.silent, p.mail = nil, max(p.mail, fact.Mail)
		if fact.Nudge {
			p.nudges++
		} else {
			p.letters = text.Clip(p.letters+fact.Text+"\n", maxTask)
		}
	case Renewed:
		p.stint = stint{number: fact.Stint, began: time.Now()}
	case Heard:
		turn := model.Turn(fact)
		p.conversation.Heard(turn)
		p.pending, p.silent, p.replayed, p.void, p.compactions = turn.Calls, &turn, false, false, 0
		if len(turn.Calls) > 0 {
			p.silent, p.nudges = nil, 0
		}
		p.steps, p.stint.steps, p.diagnosing = p.steps+1, p.stint.steps+1, p.futile >= p.Limits.Failures
		for _, result := range p.unread {
			p.remember("", result)
		}
		p.unread = nil
		p.remember("You said: ", turn.Text)
	case Answered:
		p.conversation.Answer(fact.Result)
		p.weigh(p.pending[0], fact)
		p.pending, p.begun, p.void = p.pending[1:], false, fact.Cut
	}
}

// weigh counts an answer for or against the role's progress.
func (p *Player) weigh(call model.Call, a Answered) {
	switch {
	case !a.Futile:
		p.futile, p.diagnosing = 0, false
	case p.futile < p.Limits.Failures, p.diagnosing: // One turn of many calls must not end a role unwarned.
		p.futile++
	}
	if a.Changed {
		clear(p.results)
	}
	p.results[outcome(call, a.Text)] = true
	for _, mark := range a.Marks {
		p.marks[mark] = true
	}
	p.stint.progress = p.stint.progress || a.Changed || len(a.Marks) > 0
	p.unread = append(p.unread, "You called "+call.Name+": "+text.Clip(p.Secrets.String(call.Args), maxLine/2)+"\nResult: "+a.Text)
}

func outcome(call model.Call, result string) tree.Hash {
	return tree.Sum([]byte(call.Name + "\x00" + call.Args + "\x00" + strings.TrimSuffix(result, diagnose)))
}

func (p *Player) repeats(call model.Call, result string) bool {
	return p.results[outcome(call, result)]
}

// fresh returns the marks that are new to this role.
func (p *Player) fresh(marks []string) []string {
	for i, mark := range marks {
		marks[i] = p.Secrets.String(mark)
	}
	return slices.DeleteFunc(marks, func(mark string) bool { return p.marks[mark] })
}
