package delivery

import (
	"maps"
	"slices"
)

func (s State) resume(r Resumed) State {
	if s.Final(r.Terms) {
		return s
	}
	if s.relieved(r.Terms) {
		s.failure = nil
	}
	round := s.Round()
	switch {
	case s.authoring():
	case round.Attempt > 0 && round.Released == nil && r.Release:
		// The user has looked at the interrupted attempt, and asks for another.
		pre := s.beforeRelease(round.Cycle)
		pre.Sealed, pre.Waivers = false, s.Waivers
		s.Rounds = append(slices.Clip(s.Rounds), pre)
	default:
		blocked := s.Ended != nil && round.Matrix != nil && s.Playing == nil && Judge(s, round).Verdict == Unproven
		s.amend(func(r *Round) { r.Sealed, r.recheck = false, r.recheck || blocked })
	}
	s.Terms, s.Ended, s.moves = r.Terms, nil, 0
	s.authorized = s.authorized || r.Release && (s.Frozen != nil || s.Brief != nil)
	if r.Release {
		s.vouched = len(s.Handoffs)
	}
	return s
}

// relieved reports whether a role that met a limit may fare otherwise on these
// terms. Another model has another window and price.
func (s State) relieved(terms Terms) bool {
	return s.failure != nil && s.failure.Limit && (terms.Limits != s.Limits || !maps.Equal(terms.Models, s.Models))
}

// Final reports whether the run has a result that resuming on these terms
// cannot change.
func (s State) Final(terms Terms) bool {
	if s.Ended == nil || s.Ended.Status == Blocked || s.Ended.Status == Cancelled {
		return false
	}
	return !s.relieved(terms)
}

// Finished reports whether no terms at all could make the run go on.
func (s State) Finished() bool { return s.Final(s.Terms) && (s.failure == nil || !s.failure.Limit) }
