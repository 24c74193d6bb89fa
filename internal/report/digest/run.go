// Package digest works out from the journal what a person is shown: how a run
// stands and why, its diff and timeline, the list of runs, and what waits for a
// human. The report, the web pages and the cockpit all draw from it, so they
// cannot disagree.
//
// It lays nothing out. Its strings may quote a repository, a tool or a model as
// they are, and whoever shows one must make it plain text.
package digest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pawl/internal/delivery"
	"pawl/internal/journal"
	"pawl/internal/rundir"
	"pawl/internal/text"
)

// A Run is a run at one moment. Nothing changes it afterwards, so it may be
// handed to another goroutine.
type Run struct {
	journal.Run
	delivery.State
	Origin  rundir.Origin
	Ledger  []rundir.Entry
	Began   time.Time
	Running bool // or waiting for a worker

	Status Point
	Reason string
	// Stale means that the evidence is of an earlier source than the run's latest.
	Stale    bool
	Criteria []Criterion
	Checks   []Check
	// Findings are those of the standing reviews, and Earlier all before them.
	Findings, Earlier []Finding
	// Grounds are the reasons to trust the result, and Gaps all that qualifies it.
	Grounds, Gaps []Point

	standing []delivery.Review
}

// A Finding comes with what a fixer said of it, if one did.
type Finding struct {
	delivery.Finding
	Response *delivery.Response
}

// Tone is Bad for a finding that fails its review.
func (f Finding) Tone() Tone {
	if f.Blocks() {
		return Bad
	}
	return Wary
}

// Label says how much f matters, and who found it.
func (f Finding) Label() string {
	label := string(f.Severity)
	if f.Scope == delivery.OutOfScope {
		label += ", out of scope"
	}
	if f.Rule != "" {
		return label + ", found by pawl"
	}
	return label + ", found by the reviewer"
}

// Answer says what the fixer made of f.
func (f Finding) Answer() string {
	switch {
	case f.Response == nil:
		return ""
	case f.Response.Resolved:
		return "The fixer claims to have resolved it: " + f.Response.Note
	default:
		return "The fixer declined: " + f.Response.Note
	}
}

// Of returns a run as far as its record has been read.
func Of(record *rundir.Record) *Run {
	r := &Run{Run: record.Run, State: record.State, Origin: record.Origin, Ledger: slices.Clip(record.Ledger), Began: record.Began, standing: record.Standing()}
	switch j := record.Journal(); {
	case rundir.Queued(j, r.ID):
		r.Running, r.Status, r.Reason = true, queued, "It waits for a worker."
	case r.Ended != nil:
		r.Status, r.Reason = StatusOf(*r.Ended), r.Ended.Reason
	case j.Claimed(r.ID) || Starting(record):
		r.Running, r.Status, r.Reason = true, running, r.doing()
	default:
		r.Status, r.Reason = interrupted, "Its process has gone. Nothing is lost: resume it to carry on."
	}
	reviews := r.Reviews()
	if len(reviews) > 0 {
		last := reviews[len(reviews)-1]
		r.Stale = len(r.standing) == 0 || r.Fixes >= last.Cycle
		if len(r.standing) == 0 { // A failure stays in sight until newer evidence replaces it.
			r.standing = []delivery.Review{last}
		}
	}
	for _, review := range reviews {
		into := &r.Earlier
		if slices.ContainsFunc(r.standing, func(s delivery.Review) bool { return s.Name() == review.Name() }) {
			into = &r.Findings
		}
		for _, f := range review.Findings {
			*into = append(*into, Finding{f, r.response(f.ID)})
		}
	}
	r.matrix()
	r.Grounds, r.Gaps = r.grounds(), r.gaps()
	return r
}

func (r *Run) doing() string {
	switch {
	case r.Playing != nil && r.Bounces > 0:
		return fmt.Sprintf("The %s is at work, after %s that failed the checks.", r.Playing.Role, text.Count(r.Bounces, "submit"))
	case r.Playing != nil:
		return fmt.Sprintf("The %s is at work.", r.Playing.Role)
	default:
		return "pawl is gathering evidence."
	}
}

func (r *Run) response(id delivery.FindingID) *delivery.Response {
	for _, handoff := range r.Handoffs {
		if i := slices.IndexFunc(handoff.Responses, func(a delivery.Response) bool { return a.Finding == id }); i >= 0 {
			return &handoff.Responses[i]
		}
	}
	return nil
}

// A Claim is what a model said of its own work. It decides nothing.
type Claim struct{ By, Words string }

// Claims returns the authors' summaries, and then those of the standing reviews.
func (r *Run) Claims() (claims []Claim) {
	for fix, handoff := range r.Handoffs {
		claim := Claim{"The implementer", strings.TrimSpace(handoff.Summary + "\n\n" + handoff.Cannot)}
		if r.Mode == delivery.Exec {
			claim.By = "The agent"
		} else if fix > 0 {
			claim.By = fmt.Sprint("Fixer ", fix)
		}
		claims = append(claims, claim)
	}
	for _, review := range r.standing {
		if review.Summary != "" {
			claims = append(claims, Claim{"The reviewer", review.Summary})
		}
	}
	return claims
}

// Exhibits returns the files that the standing reviews cite.
func (r *Run) Exhibits() (exhibits []delivery.Exhibit) {
	for _, review := range r.standing {
		exhibits = append(exhibits, review.Exhibits...)
	}
	return exhibits
}
