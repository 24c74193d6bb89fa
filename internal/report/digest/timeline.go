package digest

import (
	"cmp"
	"slices"
	"time"

	"pawl/internal/agent"
	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/model"
)

// A Stage is a stretch of a run: one context of a role, or work of pawl's own.
type Stage struct {
	Name string
	Tone Tone // Busy until it ends, and Neutral if it judged nothing
	// To is the time of its last fact so far.
	From, To time.Time
	agent.Spending
	// Model is empty for pawl's own work. Context is the size in tokens of the
	// latest turn, and Window that of the model's context if a provider has said.
	Model           string
	Context, Window int
}

// Took returns the length of s.
func (s Stage) Took() time.Duration { return s.To.Sub(s.From) }

// Stages are those of one run, in order.
type Stages []Stage

// Total returns the time at work and the spending of all stages.
func (stages Stages) Total() (took time.Duration, spent agent.Spending) {
	for _, s := range stages {
		took += s.Took()
		spent = agent.Spending{Steps: spent.Steps + s.Steps, Usage: spent.Usage.Add(s.Usage), Cost: spent.Cost.Add(s.Cost)}
	}
	return took, spent
}

// A Timeline folds a run's facts into stages. Its zero value is ready.
type Timeline struct {
	stages Stages
	state  delivery.State
	open   bool
}

// TimelineFacts returns a reader of the facts that a Timeline needs.
func TimelineFacts() event.Reader {
	facts := delivery.Facts()
	event.Reads[agent.Heard](facts)
	event.Reads[agent.Retried](facts)
	return facts
}

// ReadStages returns the stages of a run so far.
func ReadStages(j *journal.Journal, run event.RunID) (Stages, error) {
	var t Timeline
	err := j.Replay(journal.Query{Run: run}, TimelineFacts(), func(e event.Event, fact event.Fact) error {
		t.Apply(e, fact)
		return nil
	})
	return t.Stages(), err
}

// Stages returns a copy of the stages so far.
func (t *Timeline) Stages() Stages { return slices.Clone(t.stages) }

// Apply takes in the next of the run's [TimelineFacts].
func (t *Timeline) Apply(e event.Event, fact event.Fact) {
	now := &Stage{}
	if t.open {
		now = &t.stages[len(t.stages)-1]
	}
	switch fact := fact.(type) {
	case agent.Heard:
		now.Add(model.Turn(fact))
		now.To, now.Context, now.Window = e.At, fact.Usage.Prompt()+fact.Usage.Output, fact.Learnt.Window
		return
	case agent.Retried:
		now.To, now.Cost = e.At, now.Cost.Add(fact.Cost)
		return
	case delivery.Waiver, delivery.Attestation: // A human's time is not the run's.
		t.state = delivery.Apply(t.state, fact)
		return
	case delivery.Resumed:
		if t.open && now.Took() == 0 { // It never began.
			t.stages, t.open = t.stages[:len(t.stages)-1], false
		}
		t.close()
	default:
		now.To = e.At
	}
	t.state = delivery.Apply(t.state, fact)
	now.Tone = cmp.Or(t.outcome(fact), now.Tone)
	t.advance(e.At, fact)
}

// outcome returns how fact ends its stage, or nothing if it is no judgement.
func (t *Timeline) outcome(fact event.Fact) Tone {
	switch fact := fact.(type) {
	case check.Matrix:
		if len(fact.Defects) > 0 {
			return Bad
		}
		if len(fact.Results) == 0 || slices.ContainsFunc(fact.Results, func(r check.Result) bool { return r.Status != check.Pass }) {
			return Wary
		}
		return Good
	case delivery.Opinion:
		return standingOf(check.Status(delivery.Judge(t.state, t.state.Round()).Verdict)).Tone
	case delivery.Released:
		return Outcome(check.Receipt(fact)).Tone
	case delivery.Abandoned:
		return Bad
	default:
		return ""
	}
}

// advance opens the stage that the protocol's next step belongs to.
func (t *Timeline) advance(at time.Time, after event.Fact) {
	stage := Stage{Tone: Busy, From: at, To: at}
	switch step := delivery.Next(t.state); step.Action {
	case delivery.Capture:
		stage.Name = "baseline"
	case delivery.Begin, delivery.Play:
		stage.Name, stage.Model = string(step.Began.Role), t.state.Models[step.Began.Role]
		if _, abandoned := after.(delivery.Abandoned); abandoned { // A fresh context is a new stage.
			t.close()
		}
	case delivery.Survey:
		stage.Name = "survey"
	case delivery.Examine:
		stage.Name = "checks"
	case delivery.Release, delivery.RollBack:
		stage.Name = string(step.Action)
	case delivery.Rest:
		t.close()
		return
	default: // It takes a moment, and counts with what came before.
		return
	}
	if !t.open || t.stages[len(t.stages)-1].Name != stage.Name {
		t.close()
		t.stages, t.open = append(t.stages, stage), true
	}
}

func (t *Timeline) close() {
	if t.open && t.stages[len(t.stages)-1].Tone == Busy {
		t.stages[len(t.stages)-1].Tone = Neutral
	}
	t.open = false
}
