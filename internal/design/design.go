// Package design is the protocol of a design: a draft, an independent review and
// at most two revisions. Like delivery it is pure. Its facts and files are its
// own, and all that a delivery takes from it is a document that a human approved.
package design

import (
	"fmt"
	"slices"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/policy"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// Write is the action that puts the last draft in the workspace, and records Written.
const Write delivery.Action = "write"

const maxDrafts = 3

// A Review is a design reviewer's artifact.
type Review struct {
	Summary    string      `json:"summary"`
	Objections []Objection `json:"objections"`
}

// An Objection is one fault of a draft.
type Objection struct {
	Issue    string `json:"issue"`
	Remedy   string `json:"remedy"`
	Blocking bool   `json:"blocking" jsonschema:"Building it as it stands would be a mistake"`
}

// Blocking returns the objections that call for a revision.
func (r Review) Blocking() []Objection {
	return slices.DeleteFunc(slices.Clone(r.Objections), func(o Objection) bool { return !o.Blocking })
}

// Written is the document in the workspace.
type Written struct {
	Path tree.Path `json:"path"`
	Hash tree.Hash `json:"hash"`
}

// Topic implements event.Fact.
func (Draft) Topic() event.Topic { return "fact/design/drafted" }

// Topic implements event.Fact.
func (Review) Topic() event.Topic { return "fact/design/reviewed" }

// Topic implements event.Fact.
func (Written) Topic() event.Topic { return "fact/design/written" }

// EndsStage implements delivery.Artifact.
func (Draft) EndsStage() {}

// EndsStage implements delivery.Artifact.
func (Review) EndsStage() {}

// A State is what a design has produced. The run's delivery.State knows its contexts.
type State struct {
	Drafts  []Draft
	Reviews []Review
	Written *Written
}

// Apply returns the state that follows a fact, and leaves s as it is.
func Apply(s State, fact event.Fact) State {
	switch fact := fact.(type) {
	case Draft:
		s.Drafts = append(slices.Clip(s.Drafts), fact)
	case Review:
		s.Reviews = append(slices.Clip(s.Reviews), fact)
	case Written:
		s.Written = &fact
	}
	return s
}

// Next returns the step that follows s, in a run that stands as run does. A
// planner's model drafts.
func Next(run delivery.State, s State) delivery.Step {
	end := func(status delivery.Status, verdict delivery.Verdict, format string, args ...any) delivery.Step {
		return delivery.Step{Action: delivery.End, Ended: delivery.Ended{Status: status, Verdict: verdict, Reason: fmt.Sprintf(format, args...)}}
	}
	switch {
	case run.Ended != nil, run.Baseline == nil, run.Stopped():
		return delivery.Next(run)
	case len(s.Drafts) == 0:
		return run.StepFor(policy.Planner)
	case len(s.Reviews) < len(s.Drafts):
		return run.StepFor(policy.Reviewer)
	}
	switch blocking := s.Reviews[len(s.Reviews)-1].Blocking(); {
	case len(blocking) > 0 && len(s.Drafts) < maxDrafts:
		return run.StepFor(policy.Planner)
	case s.Written == nil:
		return delivery.Step{Action: Write}
	case len(blocking) > 0:
		return end(delivery.NeedsHuman, delivery.Fail, "Its reviewer still objects to %s: %s", s.Written.Path, text.Line(blocking[0].Issue, 400))
	default:
		return end(delivery.Answered, delivery.Pass, "%s has passed its review. Read it, and then: pawl design approve %[1]s", s.Written.Path)
	}
}
