package gate

import (
	"net"
	"strconv"

	"pawl/internal/event"
	"pawl/internal/gate/internal/egress"
	"pawl/internal/journal"
)

// An Effect is a kind of thing that passes the gate.
type Effect string

// The effects.
const (
	Execute Effect = "execute"
	Write   Effect = "write"
	Restore Effect = "restore"
	Undo    Effect = "undo"
	Commit  Effect = "commit"
	Call    Effect = "call" // a request to a server
)

// An Intent is on disk before its effect starts.
type Intent struct {
	Effect Effect `json:"effect"`
	Target string `json:"target"` // a command, or paths
}

// An Outcome follows its Intent in the same thread.
type Outcome struct {
	Exit  int    `json:"exit,omitempty"`
	Error string `json:"error,omitempty"`
	// Lingering means that caged processes were still alive, so the effect may
	// not be over.
	Lingering bool `json:"lingering,omitempty"`
}

// A Connection is an attempt to leave the cage's network. It is recorded before
// it is made or refused.
type Connection egress.Attempt

// Topic implements event.Fact.
func (Intent) Topic() event.Topic { return "fact/effect/intent" }

// Topic implements event.Fact.
func (Outcome) Topic() event.Topic { return "fact/effect/outcome" }

// Topic implements event.Fact.
func (Connection) Topic() event.Topic { return "fact/effect/connection" }

// Address returns where c was to go, as --allow net= takes it.
func (c Connection) Address() string {
	if c.Port == 80 || c.Port == 443 {
		return c.Host
	}
	return net.JoinHostPort(c.Host, strconv.Itoa(c.Port))
}

// Unsettled reports whether the last effect among the events that q selects may
// have gone on after its last record. That a restoration has ended says nothing
// of caged processes.
func Unsettled(j *journal.Journal, q journal.Query) (bool, error) {
	q.Topics, q.Newest = []event.Filter{event.Filter(Intent{}.Topic()), event.Filter(Outcome{}.Topic())}, true
	var outcome *Outcome
	for e, err := range j.Events(q) {
		if err != nil {
			return false, err
		}
		if e.Topic == (Outcome{}).Topic() {
			decoded, err := event.Decode[Outcome](e)
			if outcome = &decoded; err != nil || outcome.Lingering {
				return true, err
			}
		} else if intent, err := event.Decode[Intent](e); err != nil || outcome == nil || intent.Effect != Restore {
			return outcome == nil, err
		}
	}
	return false, nil
}

func (g *Gate) intend(thread *journal.Thread, effect Effect, target string) error {
	return thread.Record(Intent{effect, g.Secrets.String(target)})
}

func (g *Gate) outcome(err error) Outcome {
	if err == nil {
		return Outcome{}
	}
	return Outcome{Error: g.Secrets.String(err.Error())}
}

// Perform records the intent to call target, has do call it, and stages the outcome.
func (c *Cage) Perform(target string, do func() error) error {
	if err := c.intend(Call, target); err != nil {
		return err
	}
	c.settle(c.gate.outcome(do()))
	return nil
}

func (c *Cage) intend(effect Effect, target string) error {
	if err := c.current(); err != nil {
		return err
	}
	return c.gate.intend(c.thread, effect, target)
}

func (c *Cage) settle(outcome Outcome) {
	outcome.Lingering, _ = c.cage.Survivors()
	c.thread.Stage(outcome)
}
