package design

import (
	"slices"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/policy"
	"pawl/internal/workspace"
)

// A course is a design's run, folded as its record folds it.
type course struct {
	*testing.T
	run    delivery.State
	design State
}

func start(t *testing.T) *course {
	c := &course{T: t}
	c.record(delivery.Requested{Mode: delivery.Design}, workspace.Baseline{})
	return c
}

func (c *course) record(facts ...event.Fact) {
	for _, fact := range facts {
		c.run, c.design = delivery.Apply(c.run, fact), Apply(c.design, fact)
	}
}

// take records the next step, which must be of that action, and returns it.
func (c *course) take(action delivery.Action) delivery.Step {
	c.Helper()
	step := Next(c.run, c.design)
	switch {
	case step.Action != action:
		c.Fatalf("the next step is %+v, want %s", step, action)
	case action == delivery.Begin:
		c.record(step.Began)
	case action == delivery.End:
		c.record(step.Ended)
	}
	return step
}

// play gives a fresh context to the next role for each of outcomes.
func (c *course) play(outcomes ...event.Fact) {
	c.Helper()
	for _, outcome := range outcomes {
		c.take(delivery.Begin)
		c.record(outcome)
	}
}

func TestEachArtifactOfADesignGetsOneRetry(t *testing.T) {
	c, silent := start(t), delivery.Abandoned{Reason: "no submit"}
	c.play(silent, Draft{}, silent, Review{Objections: []Objection{{Blocking: true}}}, Draft{})
	if c.run.Playing != nil {
		t.Errorf("the %s is still at work after its draft", c.run.Playing.Role)
	}
	c.play(silent, silent)
	if end := c.take(delivery.End).Ended; end.Reason != "The reviewer stopped: no submit." || end.ExitCode() != 3 || !c.run.Finished() {
		t.Errorf("it ended as %+v, finished %t", end, c.run.Finished())
	}
}

func TestADesignGoesOnInTheSameContextWithAHigherLimit(t *testing.T) {
	c := start(t)
	c.play(delivery.Abandoned{Reason: "no steps left", Limit: true})
	c.take(delivery.End)
	c.record(delivery.Resumed{})
	c.take(delivery.Rest)
	c.record(delivery.Resumed{Terms: delivery.Terms{Limits: policy.Limits{MaxSteps: 9}}})
	if got, want := c.take(delivery.Play).Began, (delivery.Began{Role: policy.Planner, Context: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestADesignNeedsNoModelForAnAuthor(t *testing.T) {
	if got := (delivery.Requested{Mode: delivery.Design}).Roles(); !slices.Equal(got, []policy.Role{policy.Planner, policy.Reviewer}) {
		t.Errorf("its roles are %v", got)
	}
}
