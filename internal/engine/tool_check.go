package engine

import (
	"context"
	"fmt"

	"pawl/internal/brief"
	"pawl/internal/check"
	"pawl/internal/tool"
)

type checkArgs struct {
	ID brief.CheckID `json:"id"`
}

// checkTool returns the tool with which a role has the runtime run one check.
func (s *stage) checkTool() tool.Tool {
	description := "Run one of the brief's checks as the runtime does, in a fresh view of the source."
	if s.role.Writes() {
		description += " It first stops your background jobs."
	}
	return tool.New("check", description, func(ctx context.Context, args checkArgs) (tool.Result, error) {
		c, ok := s.Frozen.Check(args.ID)
		if !ok || c.Needs != "" || c.Phase == brief.PostRelease && s.role.Writes() {
			return tool.Refusef("The brief has no check %q that can be run now.", args.ID), nil
		}
		report, err := s.desk.Settle(ctx)
		if err == nil {
			err = s.thread.Record() // The check may need what the camera has just staged.
		}
		if err != nil {
			return tool.Result{}, err
		}
		plan := check.Plan{Brief: *s.Frozen, Phase: c.Phase}
		plan.Brief.Checks = []brief.Check{c}
		matrix, err := s.checker.Examine(ctx, plan)
		if err != nil {
			return tool.Result{}, err
		}
		var m message
		result := matrix.Results[0]
		m.linef("%s: %s (%s). %s", c.ID, result.Status, result.Actual, result.Blocker)
		for _, d := range matrix.Defects {
			m.linef("%s", d.Issue)
		}
		if len(result.Receipts) > 0 {
			m.data("Its output:", s.excerpt(result.Receipts[0].Output, s.kit.Room()/2))
		}
		return tool.Result{Text: m.String() + tool.Tell(report), Changed: len(report.Changed) > 0, Marks: []string{fmt.Sprint(c.ID, result.Actual)}}, nil
	})
}
