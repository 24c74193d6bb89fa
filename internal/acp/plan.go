package acp

import (
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"pawl/internal/delivery"
)

// plan returns a run's stages. Those of a fix appear when it starts. A stage is
// completed once it has been played, whatever it found.
func plan(s delivery.State) (stages []sdk.PlanEntry) {
	current := s.Ended == nil // whether a stage has yet to be marked as in progress
	stage := func(name string, done bool) {
		status := sdk.PlanEntryStatusPending
		if done {
			status = sdk.PlanEntryStatusCompleted
		} else if current {
			status, current = sdk.PlanEntryStatusInProgress, false
		}
		stages = append(stages, sdk.PlanEntry{Content: name, Status: status, Priority: sdk.PlanEntryPriorityMedium})
	}
	stage("Take the baseline", s.Baseline != nil)
	if s.Mode == delivery.Deliver {
		stage("Write the brief", s.Frozen != nil)
	}
	for fixes := range s.Fixes + 1 {
		var round delivery.Round
		if i := slices.IndexFunc(s.Rounds, func(r delivery.Round) bool { return r.Cycle == fixes+1 }); i >= 0 {
			round = s.Rounds[i]
		}
		switch handed := len(s.Handoffs) > fixes; {
		case fixes > 0:
			stage(fmt.Sprintf("Fix %d of %d", fixes, delivery.MaxFixes), handed)
		case s.Mode == delivery.Deliver:
			stage("Implement", handed)
		case s.Mode == delivery.Exec:
			if stage("Work on the prompt", handed); !handed || len(s.Handoffs[0].Changes) == 0 {
				return stages
			}
		}
		if stage("Run the checks", round.Matrix != nil); s.Reviewed() {
			stage("Review", round.Opinion != nil)
		}
	}
	if s.Mode == delivery.Deliver && s.Frozen != nil && s.Frozen.Release != nil {
		stage("Release", s.Round().Released != nil)
	}
	return stages
}
