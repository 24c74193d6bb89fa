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

// A Tone is how a piece of news should strike its reader.
type Tone string

// The tones.
const (
	Neutral Tone = "neutral"
	Good    Tone = "good"
	Bad     Tone = "bad"
	Wary    Tone = "wary"
	Busy    Tone = "busy"
)

// Mark returns a sign that tells the tones apart without colour.
func (t Tone) Mark() string {
	switch t {
	case Good:
		return "✓"
	case Bad:
		return "✗"
	case Wary:
		return "!"
	case Busy:
		return "●"
	default:
		return "·"
	}
}

// A Point is a few words, and their tone.
type Point struct {
	Tone  Tone
	Words string
}

func pointf(tone Tone, format string, args ...any) Point {
	return Point{tone, fmt.Sprintf(format, args...)}
}

// statusOf names how a run stands. ended is nil if it has not.
func statusOf(ended *delivery.Ended, running bool) Point {
	switch {
	case ended == nil && running:
		return Point{Busy, "Running"}
	case ended == nil:
		return Point{Wary, "Interrupted"}
	case ended.Status == delivery.DoneWithNotes && ended.Verdict == delivery.Fail:
		return Point{Bad, "Failed"}
	}
	words := strings.ReplaceAll(string(ended.Status), "_", " ")
	status := Point{Wary, strings.ToUpper(words[:1]) + words[1:]}
	if ended.ExitCode() == 0 {
		status.Tone = Good
	} else if ended.Status == delivery.NeedsHuman {
		status.Tone = Bad
	}
	return status
}

// starting is how long a new run may wait for the process that it was detached to.
const starting = 3 * time.Second

// A Run is a run at one moment. Nothing changes it afterwards, so it may be
// handed to another goroutine.
type Run struct {
	journal.Run
	delivery.State
	Origin  rundir.Origin
	Ledger  []rundir.Entry
	Began   time.Time
	Running bool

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
	r.Running = r.Ended == nil && (record.Journal().Claimed(r.ID) || r.Baseline == nil && time.Since(r.Began) < starting)
	r.Status, r.Reason = statusOf(r.Ended, r.Running), r.reason()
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

func (r *Run) reason() string {
	switch {
	case r.Ended != nil:
		return r.Ended.Reason
	case !r.Running:
		return "Its process has gone. Nothing is lost: resume it to carry on."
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

// Title returns the first line of a task.
func Title(task string) string {
	line, _, _ := strings.Cut(task, "\n")
	return text.Line(line, 160)
}

// Span returns a length of time, no more exactly than a person cares for.
func Span(d time.Duration) string {
	switch d = max(d, 0); {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm %02ds", d/time.Minute, d%time.Minute/time.Second)
	default:
		return fmt.Sprintf("%dh %02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
}

// Age says how long ago something was.
func Age(at time.Time) string {
	switch d := time.Since(at); {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", d/(24*time.Hour))
	}
}

// Tokens returns a count of tokens in short.
func Tokens(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprint(n)
	case n < 1_000_000:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	default:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
}
