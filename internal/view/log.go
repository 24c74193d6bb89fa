package view

import (
	"fmt"
	"strings"
	"time"

	"pawl/internal/agent"
	"pawl/internal/check"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/report/digest"
	"pawl/internal/text"
)

// Logged returns a reader of the facts that Log shows.
func Logged() event.Reader {
	facts := digest.TranscriptFacts()
	event.Reads[gate.Connection](facts)
	return facts
}

// Log writes one fact of a run's transcripts. Unless full, long text is clipped.
func (s Screen) Log(e event.Event, fact event.Fact, full bool) {
	say := func(headline, body string) {
		fmt.Fprintf(s, "%s %s %s\n", s.paint(faint, e.At.Local().Format(time.TimeOnly)), s.paint(bold, text.Visible(string(e.Sender))), text.Line(headline, s.width()-len(e.Sender)-11))
		if !full {
			body = text.Clip(body, 600)
		}
		s.Quote(body)
	}
	switch f := fact.(type) {
	case agent.Opened:
		if f.Compacted > 0 {
			say(fmt.Sprintf("compacts a context of %d tokens", f.Compacted), f.Text)
		} else {
			say("is briefed", f.Text)
		}
	case agent.Said:
		say("is told", f.Text)
	case agent.Heard:
		if f.Text != "" {
			say("says", f.Text)
		}
		for _, call := range f.Calls {
			if full || call.Name == "submit" {
				say("calls "+call.Name, call.Args)
			} else {
				say("calls "+DescribeCall(call), "")
			}
		}
	case agent.Answered:
		say("gets", f.Text)
	case agent.Retried:
		say("retries: "+f.Cause, "")
	case check.Receipt:
		say(fmt.Sprintf("%v on %s: %s", f, f.Tree.Describe(), f.Command), "")
	case gate.Connection:
		say(fmt.Sprintf("connects to %s:%d; allowed: %t", f.Host, f.Port, f.Allowed), "")
	}
}

// Diff writes a diff, in colour where that is wanted.
func (s Screen) Diff(diff string) {
	if !s.Terminal { // Then it is a patch, whose bytes matter.
		fmt.Fprint(s, diff)
		return
	}
	for line := range strings.Lines(text.Visible(diff)) {
		t := plain
		switch line[0] {
		case '+':
			t = good
		case '-':
			t = bad
		case '@', 'd':
			t = bold
		}
		fmt.Fprintln(s, s.paint(t, strings.TrimSuffix(line, "\n")))
	}
}
