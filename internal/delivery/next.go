package delivery

import (
	"fmt"
	"slices"

	"pawl/internal/policy"
	"pawl/internal/text"
)

// An Action is a kind of step.
type Action string

// The actions, each with the fact that it must record.
const (
	Capture  Action = "capture"   // workspace.Baseline
	Begin    Action = "begin"     // Began
	Play     Action = "play"      // the role's artifact, or Abandoned
	Freeze   Action = "freeze"    // Frozen
	Survey   Action = "survey"    // Surveyed
	Examine  Action = "examine"   // check.Matrix
	Seal     Action = "seal"      // Sealed
	StartFix Action = "start fix" // FixStarted
	Release  Action = "release"   // Releasing, and then Released
	RollBack Action = "roll back" // RollingBack, and then RolledBack
	Carry    Action = "carry"     // Applied
	Commit   Action = "commit"    // Committed
	End      Action = "end"       // Ended
	Rest     Action = "rest"      // none: the run has ended
)

// A Step is the one thing that a run does next.
type Step struct {
	Action Action
	Began  Began // for Begin and Play
	Ended  Ended // for End
}

// Next returns the step that follows s.
func Next(s State) Step {
	switch {
	case s.Ended != nil:
		return Step{Action: Rest}
	case s.Baseline == nil:
		return Step{Action: Capture}
	case s.Mode == Caged:
		return s.end(NeedsHuman, "The command was interrupted, and pawl never repeats one.")
	case s.Stopped():
		return s.end(NeedsHuman, s.failure.Reason)
	case s.Frozen == nil && s.Proposed == nil && slices.Contains(s.Roles(), policy.Planner):
		return s.StepFor(policy.Planner)
	case s.Frozen == nil:
		return Step{Action: Freeze}
	case s.Mode == Deliver && s.Survey == nil:
		return Step{Action: Survey}
	case s.authoring():
		return s.StepFor(s.author(s.Fixes))
	}
	if s.writes() {
		switch last := s.Handoffs[s.Fixes]; {
		case last.Cannot != "":
			return s.end(NeedsHuman, fmt.Sprintf("The %s cannot do this honestly: %s", s.author(s.Fixes), last.Cannot))
		case s.Mode == Exec && len(last.Changes) == 0:
			return s.end(Answered, "No source changed, so no check was run.")
		}
	}
	return s.nextInRound(s.Round())
}

func (s State) nextInRound(r Round) Step {
	switch {
	case s.moves > maxMoves:
		return s.end(NeedsHuman, "The source kept changing while it was being judged, so no evidence stands.")
	case r.Attempt > 0 && r.Released == nil:
		return s.end(Blocked, fmt.Sprintf(
			"Release attempt %d was interrupted, and its outcome is unknown. Look at the target; to release again, resume with --allow release.", r.Attempt))
	case r.Matrix == nil || r.recheck:
		return Step{Action: Examine}
	case s.Reviewed() && (r.Opinion == nil || r.unread):
		return s.StepFor(policy.Reviewer)
	case !r.Sealed && (r.Attempt == 0 || Judge(s, r).Verdict == Pass):
		return Step{Action: Seal}
	}
	switch review := Judge(s, r); review.Verdict {
	case Fail:
		return s.afterFailure(r, review)
	case Unproven:
		return s.end(Blocked, review.Reason())
	default:
		return s.afterPass(r, review)
	}
}

func (s State) afterFailure(r Round, review Review) Step {
	switch {
	case !s.writes():
		return s.end(DoneWithNotes, review.Reason()) // The review is done; the product is not.
	case s.Mode == Exec:
		return s.end(NeedsHuman, review.Reason())
	case r.Attempt > 0 && s.Frozen.Release.Rollback != "" && !r.RollingBack:
		return Step{Action: RollBack}
	case r.RollingBack && (r.RolledBack == nil || r.RolledBack.Code != 0):
		return s.end(NeedsHuman, fmt.Sprintf("Release attempt %d failed, and its rollback did not succeed. %s", r.Attempt, review.Reason()))
	case s.Fixes < MaxFixes:
		return Step{Action: StartFix}
	default:
		return s.end(NeedsHuman, fmt.Sprintf("Defects remain after %s. %s", text.Count(s.Fixes, "fix"), review.Reason()))
	}
}

func (s State) afterPass(r Round, review Review) Step {
	releases := s.Mode == Deliver && s.Frozen.Release != nil && r.Attempt == 0
	switch {
	case releases && !s.authorized:
		return s.end(Blocked, "The change passes, and its release awaits authorization: read it in brief.md, then resume with --allow release.")
	case releases && s.rewrittenRelease() != "":
		return s.end(Blocked, fmt.Sprintf(
			"The change passes, but it edits %s, which the release runs: read that in pawl diff, then resume with --allow release.", s.rewrittenRelease()))
	case r.outrun:
		return s.end(Blocked, "The release passes, but the workspace no longer holds the source that was released. Put that back, then resume.")
	case releases:
		return Step{Action: Release}
	case s.Worktree && s.Applied == nil:
		return Step{Action: Carry}
	case s.Applied != nil && s.Applied.Failure != "":
		return s.end(NeedsHuman, "The change passed alone and was applied, but not with the edits made since; pawl undo takes it back. "+s.Applied.Failure)
	case s.writes() && s.Grants.Has(policy.Commit) && s.Commit == "":
		return Step{Action: Commit}
	case s.Mode == Exec:
		return s.end(Answered, review.Reason()+" Nobody reviewed the change.")
	case len(s.Notes()) > 0:
		return s.end(DoneWithNotes, review.Reason())
	default:
		return s.end(Done, review.Reason())
	}
}

// author returns the role that writes after so many fixes have started.
func (s State) author(fixes int) policy.Role {
	switch {
	case s.Mode == Exec:
		return policy.Agent
	case fixes == 0:
		return policy.Implementer
	default:
		return policy.Fixer
	}
}

func (s State) end(status Status, reason string) Step {
	return Step{Action: End, Ended: s.Ending(status, reason)}
}
