package delivery

import (
	"pawl/internal/agent"
	"pawl/internal/brief"
	"pawl/internal/check"
	"pawl/internal/event"
	"pawl/internal/policy"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// A Mode is how much of the protocol a run follows.
type Mode string

// The modes.
const (
	Deliver Mode = "run"
	Inspect Mode = "review" // no author
	Verify  Mode = "verify" // no model
	Exec    Mode = "exec"   // one agent, no brief and no review
	Caged   Mode = "cage"   // one command, and no protocol at all
	Design  Mode = "design" // a reviewed document, by the protocol of package design
)

// Requested is the first fact of a run: all that the user asked and allowed.
type Requested struct {
	Mode  Mode         `json:"mode"`
	Task  string       `json:"task"`
	Brief *brief.Brief `json:"brief,omitempty"`
	// Checks, MayChange and MayRemove are added to whatever brief there is.
	Checks        []string    `json:"checks,omitempty"`
	ProjectChecks []string    `json:"project_checks,omitempty"` // from the settings
	MayChange     []tree.Path `json:"may_change,omitempty"`
	MayRemove     []tree.Path `json:"may_remove,omitempty"`
	Base          string      `json:"base,omitempty"`
	Confirm       bool        `json:"confirm,omitempty"`
	Worktree      bool        `json:"worktree,omitempty"`
	Terms
	RunsDir string `json:"runs_dir"`
}

// Terms are what a user can change when they resume a run.
type Terms struct {
	Models map[policy.Role]string `json:"models,omitempty"`
	Grants policy.Grants          `json:"grants,omitempty"`
	Limits policy.Limits          `json:"limits"`
}

// Resumed is a process taking the run up again, on these terms from now on.
type Resumed struct {
	Terms
	// Release means that the user authorized the frozen brief's release just now.
	Release bool `json:"release,omitempty"`
}

// Proposed is the planner's brief.
type Proposed brief.Brief

// Frozen is the brief that the run is judged by.
type Frozen struct {
	Brief brief.Brief `json:"brief"`
	// Confirmed means that the user has read and approved it.
	Confirmed bool `json:"confirmed,omitempty"`
}

// Surveyed is how the brief's checks fare before any edit.
type Surveyed []check.Observation

// Began starts a fresh context.
type Began struct {
	Role    policy.Role `json:"role"`
	Context int         `json:"context"` // counts the run's, from 1
}

// Abandoned ends a context that gave no artifact.
type Abandoned struct {
	Reason string `json:"reason"`
	Limit  bool   `json:"limit,omitempty"`
}

// Bounced is a submit that went back to its author, with these defects.
type Bounced []check.Defect

// HandedOff is an author's artifact.
type HandedOff struct {
	Summary   string     `json:"summary"`
	Cannot    string     `json:"cannot,omitempty"`
	Responses []Response `json:"responses,omitempty"`
	// The runtime fills in the rest.
	Source  tree.Hash     `json:"source"`
	Changes []tree.Change `json:"changes,omitempty"` // all of the run's so far
}

// A Response is a fixer's answer to one finding.
type Response struct {
	Finding  FindingID `json:"finding"`
	Resolved bool      `json:"resolved"`
	Note     string    `json:"note" jsonschema:"What you changed, or the evidence on which you decline"`
}

// Sealed is the source as it was found once a review was over.
type Sealed struct {
	Source tree.Hash `json:"source"`
}

// FixStarted spends one fix.
type FixStarted struct{}

// A Waiver is a human's instruction to go on without a device or a host.
type Waiver struct {
	Check  brief.CheckID `json:"check"`
	By     string        `json:"by"`
	Reason string        `json:"reason"`
}

// An Attestation is a human's account of a check that they ran.
type Attestation struct {
	Check    brief.CheckID `json:"check"`
	By       string        `json:"by"`
	Source   tree.Hash     `json:"source"`
	Build    string        `json:"build,omitempty"`
	Observed string        `json:"observed"`
	Failed   bool          `json:"failed,omitempty"`
	Files    []Exhibit     `json:"files,omitempty"`
}

// An Exhibit is a file of evidence. The journal holds its content.
type Exhibit struct {
	Path string    `json:"path"` // in the run directory
	Hash tree.Hash `json:"sha256"`
}

// Releasing is recorded before a release starts.
type Releasing struct{}

// Released is how the release command ended.
type Released check.Receipt

// RollingBack is recorded before a rollback starts.
type RollingBack struct{}

// RolledBack is how the rollback command ended.
type RolledBack check.Receipt

// Applied means that a worktree's result is in the user's own tree.
type Applied struct {
	// Recheck is the run that checked that tree, if it had moved on meanwhile.
	Recheck event.RunID `json:"recheck,omitempty"`
	Failure string      `json:"failure,omitempty"`
}

// Committed names the commit that holds the run's change.
type Committed struct {
	Revision string `json:"revision"`
}

// Ended is the result of a run. Only some are final.
type Ended struct {
	Status  Status   `json:"status"`
	Verdict Verdict  `json:"verdict"`
	Fixes   int      `json:"fixes"`
	Reason  string   `json:"reason"`
	Notes   []string `json:"notes,omitempty"`
	// The runtime fills in the rest.
	Source  tree.Hash   `json:"source_state"`
	Changed []tree.Path `json:"changed"`
	agent.Spending
}

// Facts returns a reader of all that moves a run.
func Facts() event.Reader {
	facts := event.Reader{}
	for _, add := range []func(event.Reader){
		event.Reads[Requested], event.Reads[Resumed], event.Reads[workspace.Baseline], event.Reads[Proposed], event.Reads[Frozen],
		event.Reads[Surveyed], event.Reads[Began], event.Reads[Abandoned], event.Reads[Bounced], event.Reads[HandedOff],
		event.Reads[check.Matrix], event.Reads[Opinion], event.Reads[Sealed], event.Reads[FixStarted], event.Reads[Waiver],
		event.Reads[Attestation], event.Reads[Releasing], event.Reads[Released], event.Reads[RollingBack], event.Reads[RolledBack],
		event.Reads[Applied], event.Reads[Committed], event.Reads[Ended],
	} {
		add(facts)
	}
	return facts
}
