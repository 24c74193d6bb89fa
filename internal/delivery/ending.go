package delivery

import "slices"

// A Status is how a run ended.
type Status string

// The statuses.
const (
	Done          Status = "done"
	DoneWithNotes Status = "done_with_notes"
	Blocked       Status = "blocked"
	NeedsHuman    Status = "needs_human"
	Cancelled     Status = "cancelled"
	// Answered is the best that an exec can be: with no brief and no review, it is never done.
	Answered Status = "answered"
)

// Ending returns the result of a run that stops now. The verdict is computed,
// whatever the status.
func (s State) Ending(status Status, reason string) Ended {
	e := Ended{Status: status, Verdict: Unproven, Fixes: s.Fixes, Reason: reason, Notes: s.Notes()}
	if reviews := s.Reviews(); len(reviews) > 0 {
		e.Verdict = reviews[len(reviews)-1].Verdict
	} else if status == Answered && s.Mode == Exec {
		e.Verdict = Pass
	}
	if e.Verdict == Pass && (status == Blocked || status == NeedsHuman || status == Cancelled) {
		e.Verdict = Unproven
	}
	return e
}

// Reviews returns the review of each round that has evidence. Of two with one
// name, the later stands.
func (s State) Reviews() (reviews []Review) {
	for _, r := range s.Rounds {
		if r.Matrix != nil {
			reviews = slices.DeleteFunc(reviews, func(old Review) bool { return old.Cycle == r.Cycle && old.Attempt == r.Attempt })
			reviews = append(reviews, Judge(s, r))
		}
	}
	return reviews
}

// Standing returns the reviews of the source as it last was: that before a
// release, and that of the last attempt.
func (s State) Standing() []Review {
	last := s.Round()
	return slices.DeleteFunc(s.Reviews(), func(r Review) bool {
		return r.Cycle != last.Cycle || r.Attempt != 0 && r.Attempt != last.Attempt
	})
}

// Notes returns what qualifies the standing reviews.
func (s State) Notes() (notes []string) {
	for _, review := range s.Standing() {
		notes = append(notes, review.Notes...)
	}
	return notes
}

// ExitCode returns the code with which pawl reports e.
func (e Ended) ExitCode() int {
	switch {
	case e.Status == Cancelled:
		return 130
	case e.Status == Blocked:
		return 4
	case e.Status == NeedsHuman, e.Verdict != Pass:
		return 3
	default:
		return 0
	}
}
