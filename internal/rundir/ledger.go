package rundir

import (
	"fmt"
	"strings"
	"time"

	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/design"
	"pawl/internal/event"
	"pawl/internal/text"
	"pawl/internal/tree"
	"pawl/internal/workspace"
)

// An Entry is one line of the ledger. Result may quote a model.
type Entry struct {
	At       time.Time `json:"at"`
	Stage    string    `json:"stage"`
	Source   tree.Hash `json:"source_state,omitzero"`
	Result   string    `json:"result"`
	Artifact string    `json:"artifact,omitempty"`
	Bad      bool      `json:"bad,omitempty"`
}

// entry tells of a fact that r has just taken in. It depends on nothing later,
// so the ledger only grows.
func (r *Record) entry(fact event.Fact) (Entry, bool) {
	switch f := fact.(type) {
	case delivery.Resumed:
		return Entry{Stage: "resume", Result: "taken up again"}, r.Baseline != nil
	case workspace.Baseline:
		return Entry{Stage: "baseline", Source: f.Source, Result: describeBaseline(f)}, true
	case delivery.Frozen:
		return Entry{Stage: "brief", Artifact: "brief.md", Result: fmt.Sprintf("frozen with %s and %s", criteria(len(f.Brief.Criteria)), text.Count(len(f.Brief.Checks), "check"))}, true
	case delivery.Surveyed:
		return Entry{Stage: "baseline", Artifact: "brief.md", Result: describeSurvey(f)}, len(f) > 0
	case delivery.Began:
		return Entry{Stage: string(f.Role), Result: fmt.Sprintf("started in a fresh context (%s)", r.Models[f.Role])}, true
	case delivery.Abandoned:
		return Entry{Stage: "stop", Result: "no artifact: " + f.Reason, Bad: true}, true
	case delivery.Bounced:
		return Entry{Stage: "submit", Result: "sent back: " + f[0].Issue, Bad: true}, true
	case delivery.HandedOff:
		e := Entry{Stage: "handoff", Source: f.Source, Artifact: handoffName(len(r.Handoffs) - 1), Result: text.Count(len(f.Changes), "file") + " changed"}
		if r.Mode != delivery.Exec {
			e.Result += fmt.Sprintf(`; it claims "%s"`, text.Line(f.Summary, 120))
		}
		return e, true
	case check.Matrix:
		return Entry{Stage: "checks", Source: f.Source, Result: describeMatrix(f), Bad: len(f.Defects) > 0}, true
	case delivery.Opinion:
		review := delivery.Judge(r.State, r.Round())
		return Entry{
			Stage: review.Name(), Source: review.Source, Artifact: review.Name() + ".json", Bad: review.Verdict != delivery.Pass,
			Result: fmt.Sprintf("%s, with %s", review.Verdict, text.Count(len(review.Findings), "finding")),
		}, true
	case delivery.Sealed:
		return Entry{Stage: "source", Source: f.Source, Result: "edited from outside the run, so its evidence is void", Bad: true}, !r.Round().Sealed
	case delivery.FixStarted:
		return Entry{Stage: "fix", Result: fmt.Sprintf("%d of %d", r.Fixes, delivery.MaxFixes)}, true
	case delivery.Waiver:
		return Entry{Stage: "human", Result: fmt.Sprintf("%s waived %s: %s", f.By, f.Check, f.Reason)}, true
	case delivery.Attestation:
		return Entry{Stage: "human", Source: f.Source, Result: fmt.Sprintf("%s attested %s: %s", f.By, f.Check, f.Observed), Bad: f.Failed}, true
	case delivery.Releasing:
		return Entry{Stage: "release", Result: fmt.Sprintf("attempt %d started", r.Round().Attempt)}, true
	case delivery.Released:
		return commandEntry("release", check.Receipt(f)), true
	case delivery.RolledBack:
		return commandEntry("rollback", check.Receipt(f)), true
	case design.Draft:
		return Entry{Stage: "draft", Result: f.Title, Artifact: draftName(len(r.Design.Drafts))}, true
	case design.Review:
		return Entry{
			Stage: "critique", Artifact: critiqueName(len(r.Design.Reviews)), Bad: len(f.Blocking()) > 0,
			Result: fmt.Sprintf("%s, %d blocking", text.Count(len(f.Objections), "objection"), len(f.Blocking())),
		}, true
	case design.Written:
		return Entry{Stage: "document", Result: fmt.Sprintf("%s, %v", f.Path, f.Hash)}, true
	case Resource:
		return Entry{Stage: "resource", Result: f.String()}, true
	case delivery.Applied:
		return Entry{Stage: "apply", Result: describeApplied(f), Bad: f.Failure != ""}, true
	case delivery.Committed:
		return Entry{Stage: "commit", Result: f.Revision}, true
	case delivery.Ended:
		return Entry{Stage: "end", Source: f.Source, Artifact: "summary.md", Result: fmt.Sprintf("%s: %s", f.Status, f.Reason), Bad: f.ExitCode() != 0}, true
	default:
		return Entry{}, false
	}
}

func commandEntry(stage string, r check.Receipt) Entry {
	return Entry{Stage: stage, Source: r.Source, Result: r.String(), Artifact: delivery.EvidenceOf(stage, r).Path, Bad: r.Code != 0}
}

func criteria(n int) string {
	if n == 1 {
		return "1 criterion"
	}
	return fmt.Sprint(n, " criteria")
}

func describeBaseline(b workspace.Baseline) string {
	revision := "revision " + b.Revision[:min(len(b.Revision), 10)]
	switch {
	case !b.Git:
		return "no git repository"
	case b.Revision == "":
		revision = "no commit yet"
	case b.Against:
		return "against " + revision
	}
	return fmt.Sprintf("%s; %d staged, %d unstaged, %d untracked", revision, b.Staged.Count, b.Unstaged.Count, b.Untracked.Count)
}

func describeApplied(a delivery.Applied) string {
	if a.Recheck == "" {
		return "the change is in the workspace"
	}
	return fmt.Sprintf("the change is in the workspace, which had moved on and was checked again by %s", a.Recheck)
}

func describeSurvey(survey delivery.Surveyed) string {
	var parts []string
	for _, o := range survey {
		parts = append(parts, fmt.Sprintf("%s: %v", text.Line(o.Command, 40), o.Receipt))
	}
	return strings.Join(parts, "; ")
}

func describeMatrix(m check.Matrix) string {
	var parts []string
	for _, r := range m.Results {
		parts = append(parts, fmt.Sprintf("%s %s (%s)", r.Check, r.Status, r.Actual))
	}
	if len(m.Defects) > 0 {
		parts = append(parts, text.Count(len(m.Defects), "defect"))
	}
	if len(m.Questions) > 0 {
		parts = append(parts, text.Count(len(m.Questions), "changed test")+" in question")
	}
	if parts == nil {
		return "none"
	}
	return strings.Join(parts, "; ")
}
