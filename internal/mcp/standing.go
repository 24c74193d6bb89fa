package mcp

import (
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/report/digest"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/tree"
)

const (
	maxListed = 200 // changed paths
	running   = "running"
)

// A standing is what every tool returns.
type standing struct {
	Run      event.RunID      `json:"run"`
	Verified bool             `json:"verified" jsonschema:"Whether the run has ended, and passed"`
	Status   delivery.Status  `json:"status" jsonschema:"running, interrupted, done, done_with_notes, blocked, needs_human or cancelled"`
	Verdict  delivery.Verdict `json:"verdict,omitempty"`
	Reason   string           `json:"reason"`
	Base     string           `json:"base,omitempty" jsonschema:"The revision that the work was compared with"`
	Dir      string           `json:"dir" jsonschema:"The folder of its records; paths of evidence start there"`

	Checks   []checked          `json:"checks,omitempty"`
	Findings []delivery.Finding `json:"findings,omitempty"`
	Notes    []string           `json:"notes,omitempty"`
	Changed  []tree.Path        `json:"changed,omitempty" jsonschema:"The first 200 paths"`
	ForUser  []string           `json:"for_the_user,omitempty" jsonschema:"What only the user can settle. Pass it on."`
}

type checked struct {
	Command string `json:"command"`
	Status  string `json:"status"`
	Actual  string `json:"actual"`
}

func (s *Server) tell(r *rundir.Record) (*sdk.CallToolResult, standing, error) {
	claimed := r.Journal().Claimed(r.ID) // Asked first, since a run ends before it lets go.
	if err := r.Refresh(); err != nil {
		return nil, standing{}, err
	}
	told := standing{Run: r.ID, Base: r.Base, Dir: r.Dir()}
	switch {
	case r.Ended != nil:
		told.end(r)
	case claimed || digest.Starting(r):
		told.Status, told.Reason = running, "It is at work. Call result."
		if n := len(r.Ledger); n > 0 {
			told.Reason += " Its last step was " + line(r.Ledger[n-1])
		}
	default:
		told.Status, told.Reason = "interrupted", "Its process has gone."
	}
	asks, err := s.Engine.Asks().Inbox()
	for _, ask := range asks {
		if ask.Run == r.ID {
			told.ForUser = append(told.ForUser, fmt.Sprintf("To reply with pawl answer %d TEXT: %s", ask.ID, text.Plain(ask.Text)))
		}
	}
	if told.Status != running && !r.Final(r.Terms) {
		told.ForUser = append(told.ForUser, "To carry on: pawl resume "+string(r.ID))
	}
	return nil, told, err
}

func (s *standing) end(r *rundir.Record) {
	e := r.Ended
	s.Verified, s.Status, s.Verdict = e.ExitCode() == 0 && r.Mode != delivery.Exec, e.Status, e.Verdict
	s.Reason, s.Notes, s.Changed = text.Plain(e.Reason), e.Notes, e.Changed[:min(len(e.Changed), maxListed)]
	for _, review := range r.Standing() {
		for _, f := range review.Findings {
			f.Issue, f.Trigger, f.SuggestedFix = text.Plain(f.Issue), text.Plain(f.Trigger), text.Plain(f.SuggestedFix)
			s.Findings = append(s.Findings, f)
		}
		for _, v := range review.Verification {
			if v.Phase == review.Phase {
				s.Checks = append(s.Checks, checked{text.Plain(v.Command), string(v.Status), text.Plain(v.Actual)})
			}
		}
	}
}
