package view

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"pawl/internal/agent"
	"pawl/internal/check"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/model"
	"pawl/internal/rundir"
	"pawl/internal/text"
)

const redraw = 100 * time.Millisecond

// A Live shows a run as it goes: a line for each entry of the ledger, and on a
// terminal one more, redrawn in place, for what is happening now. It is safe for
// concurrent use.
type Live struct {
	screen Screen
	began  time.Time

	mu       sync.Mutex
	doing    string
	spending agent.Spending
	drawn    string
	ticking  *time.Timer // nil while the last line is not ours
}

// NewLive starts to show a run. The caller must Pause it before writing itself.
func NewLive(s Screen) *Live { return &Live{screen: s, began: time.Now()} }

// Entry writes one line of the ledger.
func (l *Live) Entry(e rundir.Entry) {
	if e.Stage == "end" { // The result says it better.
		return
	}
	t := plain
	if e.Bad {
		t = bad
	}
	l.line(e.Stage, t, e.Result)
}

func (l *Live) line(stage string, t tone, words string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.erase()
	fmt.Fprintf(l.screen, "%s %s\n", l.screen.paint(bold, fmt.Sprintf("%-11s", stage)), l.screen.paint(t, text.Line(words, 2*l.screen.width()-14)))
	if l.doing = ""; l.screen.Terminal && l.ticking == nil {
		l.ticking = time.AfterFunc(redraw, l.tick)
	}
}

// Event takes in what the run has just committed.
func (l *Live) Event(e event.Event) {
	switch {
	case e.Topic == agent.Retried{}.Topic():
		if retry, err := event.Decode[agent.Retried](e); err == nil {
			l.line("retry", wary, fmt.Sprintf("%s; trying again in %v", retry.Cause, retry.Wait.Round(time.Second/10)))
		}
	case !l.screen.Terminal:
	case e.Topic == agent.Heard{}.Topic():
		if turn, err := event.Decode[agent.Heard](e); err == nil {
			l.now(e.Sender, describeCalls(turn.Calls), new(model.Turn(turn)))
		}
	case e.Topic == agent.Answered{}.Topic(), e.Topic == agent.Opened{}.Topic():
		l.now(e.Sender, "thinking", nil)
	case e.Topic == gate.Intent{}.Topic() && e.Sender == check.Sender:
		if intent, err := event.Decode[gate.Intent](e); err == nil {
			l.now(e.Sender, strings.TrimPrefix(intent.Target, "bash -o pipefail -c "), nil)
		}
	}
}

func (l *Live) now(sender event.Sender, doing string, turn *model.Turn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	role, _, _ := strings.Cut(string(sender), "/")
	if l.doing = role + ": " + doing; turn != nil {
		l.spending.Add(*turn)
	}
}

func (l *Live) tick() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ticking == nil {
		return
	}
	status := time.Since(l.began).Truncate(time.Second).String()
	if l.spending.Steps > 0 {
		status += fmt.Sprintf(" · %s · cost %v", text.Count(l.spending.Steps, "step"), l.spending.Cost)
	}
	if l.doing != "" {
		status += " · " + l.doing
	}
	if status = text.Line(status, l.screen.width()-1); status != l.drawn {
		fmt.Fprint(l.screen, "\r"+l.screen.paint(faint, status)+"\x1b[K")
		l.drawn = status
	}
	l.ticking.Reset(redraw)
}

func (l *Live) erase() {
	if l.drawn != "" {
		fmt.Fprint(l.screen, "\r\x1b[K")
		l.drawn = ""
	}
}

// Pause gives the terminal back, until the next entry.
func (l *Live) Pause() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.erase(); l.ticking != nil {
		l.ticking.Stop()
		l.ticking = nil
	}
}

func describeCalls(calls []model.Call) string {
	var described []string
	for _, call := range calls {
		described = append(described, DescribeCall(call))
	}
	return strings.Join(described, "; ")
}

// DescribeCall returns a call's name with its main argument.
func DescribeCall(call model.Call) string {
	var args struct{ Command, Path, Question, Topic string }
	_ = json.Unmarshal([]byte(call.Args), &args) // Then the name is all there is.
	return strings.TrimSpace(call.Name + " " + args.Command + args.Path + args.Question + args.Topic)
}
