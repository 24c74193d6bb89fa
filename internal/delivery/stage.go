package delivery

import (
	"fmt"

	"pawl/internal/event"
	"pawl/internal/policy"
)

// An Artifact is the fact that ends a stage of another protocol. State counts the
// contexts of every protocol, so that all retry and resume alike.
type Artifact interface {
	event.Fact
	EndsStage()
}

// Sender returns the name under which the context writes.
func (b Began) Sender() event.Sender { return event.Sender(fmt.Sprint(b.Role, "/", b.Context)) }

// StepFor returns the step that asks role for its artifact: in the context that
// it has, or else in a fresh one.
func (s State) StepFor(role policy.Role) Step {
	if s.Playing != nil && s.Playing.Role == role {
		return Step{Action: Play, Began: *s.Playing}
	}
	return Step{Action: Begin, Began: Began{role, s.Contexts + 1}}
}

// Stopped reports whether a stage has met a limit or used up its contexts, so
// that Next ends the run.
func (s State) Stopped() bool { return s.failure != nil }

func (s *State) begin(b Began) {
	s.Contexts, s.Playing, s.Bounces = b.Context, &b, 0
	s.tries++
	if b.Role == policy.Reviewer {
		s.amend(func(r *Round) { r.Opinion, r.unread = nil, false })
	}
}

// deliver ends a stage whose artifact has come.
func (s *State) deliver() { s.Playing, s.tries = nil, 0 }

func (s *State) abandon(a Abandoned) {
	if a.Limit || s.tries >= maxTries || s.Mode == Exec {
		s.failure = &Abandoned{fmt.Sprintf("The %s stopped: %s.", s.Playing.Role, a.Reason), a.Limit}
	}
	if !a.Limit { // With higher limits, the same context can go on.
		s.Playing = nil
	}
}
