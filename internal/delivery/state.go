// Package delivery is the protocol: what a run does next, and when it is done.
//
// Apply folds facts into a State, Next names the one step that follows, and
// Judge computes a review's verdict. None of them uses a clock, I/O or
// randomness, so resuming a run is the same as starting one. Models contribute
// claims; a claim can lower a verdict, and never raises one above the receipts.
package delivery

import (
	"slices"

	"pawl/internal/brief"
	"pawl/internal/check"
	"pawl/internal/event"
	"pawl/internal/policy"
	"pawl/internal/workspace"
)

// The bounds of the protocol.
const (
	MaxFixes   = 2 // over the whole run, releases included
	MaxBounces = 2 // of one context's submits
	maxTries   = 2 // contexts for one artifact
	maxMoves   = 3 // reviews voided because the user edited the source
)

// A State is all that is known of a run. Its zero value precedes the first fact.
type State struct {
	Requested
	Baseline *workspace.Baseline
	Proposed *brief.Brief
	Frozen   *brief.Brief
	Survey   *Surveyed
	// Handoffs holds the implementer's, and then that of each fixer.
	Handoffs []HandedOff
	Fixes    int
	Rounds   []Round
	Waivers  []Waiver
	refuted  []Attestation // of failures, which outlast their round

	Contexts int
	Playing  *Began // the context that has yet to give its artifact
	Bounces  int
	tries    int        // the contexts that this stage has had
	moves    int        // the reviews that edits have voided
	failure  *Abandoned // of a whole stage

	authorized bool // to release
	vouched    int  // the handoffs that the user could read when they last authorized it
	Applied    *Applied
	Commit     string
	Ended      *Ended
}

// A Round is one review: of the source, or of one attempt to release it.
type Round struct {
	Cycle   int
	Attempt int // zero before a release

	Matrix       *check.Matrix
	Opinion      *Opinion
	Sealed       bool
	Waivers      []Waiver
	Attestations []Attestation
	Released     *check.Receipt
	RollingBack  bool
	RolledBack   *check.Receipt

	recheck bool // something that blocked Matrix may have been supplied
	unread  bool // an attestation has come since the reviewer began
	outrun  bool // the source is no longer what was released
	closed  bool // a fix or a rollback rests on its findings, so they stay as they are
}

// Phase returns the phase whose checks the round judges.
func (r Round) Phase() brief.Phase {
	if r.Attempt > 0 {
		return brief.PostRelease
	}
	return brief.PreRelease
}

// Round returns the latest round, which is zero before the first.
func (s State) Round() Round {
	if len(s.Rounds) == 0 {
		return Round{}
	}
	return s.Rounds[len(s.Rounds)-1]
}

// Apply returns the state that follows a fact, and leaves s as it is.
func Apply(s State, fact event.Fact) State {
	switch fact := fact.(type) {
	case Requested:
		s.Requested, s.authorized = fact, fact.Brief != nil && fact.Grants.Has(policy.Release)
	case Resumed:
		s = s.resume(fact)
	case workspace.Baseline:
		s.Baseline = &fact
	case Proposed:
		s.Proposed = new(brief.Brief(fact))
		s.deliver()
	case Frozen:
		// A planner's release command is one that nobody has seen, unless confirmed.
		s.Frozen, s.authorized = &fact.Brief, s.authorized || fact.Confirmed && s.Grants.Has(policy.Release)
		if !s.writes() {
			s.open(1, 0)
		}
	case Surveyed:
		s.Survey = &fact
	case Began:
		s.begin(fact)
	case Abandoned:
		s.abandon(fact)
	case Bounced:
		s.Bounces++
	case HandedOff:
		s.Handoffs = append(slices.Clip(s.Handoffs), fact)
		if s.deliver(); fact.Cannot == "" {
			s.open(len(s.Handoffs), 0)
		}
	case Artifact:
		s.deliver()
	case FixStarted:
		s.Fixes++
		s.amend(func(r *Round) { r.closed = true })
	case Waiver:
		s.waive(fact)
	case Attestation:
		s.attest(fact)
	case Releasing:
		s.open(s.Round().Cycle, s.attempts()+1)
	case Applied:
		s.Applied = &fact
	case Committed:
		s.Commit = fact.Revision
	case Ended:
		s.Ended = &fact
	default:
		s.review(fact)
	}
	return s
}

// review takes in what belongs to the latest round.
func (s *State) review(fact event.Fact) {
	s.amend(func(r *Round) {
		switch fact := fact.(type) {
		case check.Matrix:
			if r.Opinion != nil && (r.Opinion.blocks(*s.Frozen, *r) || !sameStanding(*r.Matrix, fact)) {
				r.Opinion = nil
			}
			r.Matrix, r.recheck = &fact, false
		case Opinion:
			r.Opinion = &fact
			s.deliver()
		case Sealed:
			if r.Attempt > 0 { // No edit calls for another release.
				r.Sealed, r.outrun = true, fact.Source != s.beforeRelease(r.Cycle).Matrix.Source
			} else if r.Sealed = fact.Source == r.Matrix.Source; !r.Sealed {
				r.Matrix, r.Opinion = nil, nil
				s.moves++
			}
		case Released:
			r.Released = new(check.Receipt(fact))
		case RollingBack:
			r.RollingBack, r.closed = true, true
		case RolledBack:
			r.RolledBack = new(check.Receipt(fact))
		}
	})
}

// waive vets again, as attest does: the run may have moved since the human spoke.
func (s *State) waive(w Waiver) {
	if s.VetHuman(w.Check) != nil {
		return
	}
	if s.Waivers = append(slices.Clip(s.Waivers), w); !s.Round().closed {
		s.amend(func(r *Round) { r.Waivers = s.Waivers })
	}
}

func (s *State) attest(a Attestation) {
	if s.VetHuman(a.Check) != nil {
		return
	}
	c, _ := s.Frozen.Check(a.Check)
	if a.Failed && c.Phase == brief.PreRelease {
		s.refuted = append(slices.Clip(s.refuted), a)
	}
	if round := s.Round(); !round.closed && round.Phase() == c.Phase {
		s.amend(func(r *Round) { r.Attestations, r.unread = append(slices.Clip(r.Attestations), a), true })
	}
}

func (s *State) amend(change func(*Round)) {
	if len(s.Rounds) > 0 {
		s.Rounds = slices.Clone(s.Rounds)
		change(&s.Rounds[len(s.Rounds)-1])
	}
}

func (s *State) open(cycle, attempt int) {
	round := Round{Cycle: cycle, Attempt: attempt, Waivers: s.Waivers}
	if attempt == 0 { // A fix that leaves the source as it was leaves its failures too.
		round.Attestations = s.refuted
	}
	s.Rounds = append(slices.Clip(s.Rounds), round)
}

// beforeRelease returns the last round that judged the source of a cycle.
func (s State) beforeRelease(cycle int) Round {
	for _, r := range slices.Backward(s.Rounds) {
		if r.Cycle == cycle && r.Attempt == 0 && r.Matrix != nil {
			return r
		}
	}
	return Round{}
}

// sameStanding reports whether a reviewer of a has also seen all that is in b.
func sameStanding(a, b check.Matrix) bool {
	return a.Source == b.Source &&
		slices.EqualFunc(a.Results, b.Results, func(x, y check.Result) bool { return x.Status == y.Status }) &&
		slices.EqualFunc(a.Questions, b.Questions, func(x, y check.Question) bool { return x.Subject == y.Subject })
}

func (s State) attempts() (n int) {
	for _, r := range s.Rounds {
		n = max(n, r.Attempt)
	}
	return n
}

func (s State) writes() bool { return s.Mode == Deliver || s.Mode == Exec }

// authoring reports whether an implementer, a fixer or an agent owes a handoff.
func (s State) authoring() bool { return s.writes() && len(s.Handoffs) <= s.Fixes }

// Reviewed reports whether the run's rounds have a reviewer.
func (s State) Reviewed() bool { return s.Mode == Deliver || s.Mode == Inspect }

// Roles returns the roles that a run may start.
func (r Requested) Roles() []policy.Role {
	switch {
	case r.Mode == Exec:
		return []policy.Role{policy.Agent}
	case r.Mode == Inspect:
		return []policy.Role{policy.Reviewer}
	case r.Mode == Design:
		return []policy.Role{policy.Planner, policy.Reviewer}
	case r.Mode == Verify, r.Mode == Caged:
		return nil
	case r.Brief != nil:
		return []policy.Role{policy.Implementer, policy.Reviewer, policy.Fixer}
	default:
		return []policy.Role{policy.Planner, policy.Implementer, policy.Reviewer, policy.Fixer}
	}
}

// Plan returns what the matrix of a phase must show.
func (s State) Plan(phase brief.Phase) check.Plan {
	return check.Plan{Brief: *s.Frozen, Phase: phase, Promised: s.Mode == Deliver || s.Brief != nil && s.Base != "", Compared: s.Base != ""}
}
