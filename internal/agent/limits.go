package agent

import (
	"fmt"
	"time"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/model"
	"pawl/internal/text"
)

const diagnose = `
[pawl: several actions in a row have failed, or only repeated an earlier result. Stop and diagnose: say what you expected, what happened, and which assumption was wrong. Then try something different. A few more like these will end your role.]`

// A stint is a stretch of work that is renewed only if it shows progress. Its
// clock starts anew on a resume.
type stint struct {
	number, steps int
	began         time.Time
	progress      bool
}

func (p *Player) stintOver() bool {
	return p.stint.steps >= p.Limits.StintSteps || time.Since(p.stint.began) >= p.Limits.StintTime
}

// withinLimits says why the role cannot take another step, or renews its stint if
// that is due.
func (p *Player) withinLimits() error {
	switch limits := p.Limits; {
	case p.futile >= 2*limits.Failures:
		return &Stop{Reason: fmt.Sprintf("%d actions in a row failed or repeated themselves", p.futile)}
	case limits.MaxSteps > 0 && p.steps >= limits.MaxSteps:
		return &Stop{Reason: "it reached the limit of " + text.Count(limits.MaxSteps, "step"), Limit: true}
	case limits.MaxSteps > 0, !p.stintOver():
		return nil
	case !p.stint.progress:
		return &Stop{Reason: fmt.Sprintf("a stint of %s showed no progress", text.Count(p.stint.steps, "step")), Limit: true}
	case p.stint.number >= limits.Stints:
		return &Stop{Reason: fmt.Sprintf("it used all %s, in %s", text.Count(limits.Stints, "stint"), text.Count(p.steps, "step")), Limit: true}
	default:
		p.note(Renewed{p.stint.number + 1})
		return nil
	}
}

// Spending is what models have been asked for.
type Spending struct {
	Steps int         `json:"steps"`
	Usage model.Usage `json:"usage"`
	Cost  model.Cost  `json:"cost"`
}

// Add counts one turn.
func (s *Spending) Add(turn model.Turn) {
	s.Steps, s.Usage, s.Cost = s.Steps+1, s.Usage.Add(turn.Usage), s.Cost.Add(turn.Cost)
}

// Spent returns the spending of the turns that q selects.
func Spent(j *journal.Journal, q journal.Query) (s Spending, err error) {
	facts := event.Reader{}
	event.Reads[Heard](facts)
	event.Reads[Retried](facts)
	err = j.Replay(q, facts, func(_ event.Event, fact event.Fact) error {
		switch fact := fact.(type) {
		case Heard:
			s.Add(model.Turn(fact))
		case Retried:
			s.Cost = s.Cost.Add(fact.Cost)
		}
		return nil
	})
	return s, err
}

// A Purse is the one budget of all the roles of a run.
type Purse struct {
	Spending
	Max float64 // USD, or zero for no limit
}

func (p *Purse) afford(c Conversation) error {
	if p.Max == 0 || c.Afford(p.Max-p.Cost.USD) {
		return nil
	}
	return &Stop{Reason: fmt.Sprintf("the next call could pass the limit of %v, with %v spent", model.Cost{USD: p.Max}, p.Cost), Limit: true}
}
