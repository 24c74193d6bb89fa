package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"pawl/internal/check"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// An outcome is what became of a commit.
type outcome string

const (
	accepted outcome = "accepted"
	refused  outcome = "refused"
	failing  outcome = "left out" // its own tests fail
)

// A row is the replay of one commit.
type row struct {
	Project   string      `json:"project"`
	Commit    string      `json:"commit"`
	Subject   string      `json:"subject"`
	MayChange []tree.Path `json:"may_change,omitempty"`
	Outcome   outcome     `json:"outcome"`
	Reason    string      `json:"reason,omitempty"`
	// Trees names each run of a check, and Repeats counts those of a command on a
	// tree on which it had already run.
	Trees   []check.Tree `json:"trees"`
	Repeats int          `json:"repeats"`
	// Took is the life of the pawl process, of which its checks took Checks.
	Took   time.Duration `json:"took"`
	Checks time.Duration `json:"checks"`
}

func (r *row) count(runs []check.Receipt) {
	seen := map[tree.Hash]bool{}
	for _, run := range runs {
		if r.Trees, r.Checks = append(r.Trees, run.Tree), r.Checks+run.Took; seen[run.Key] {
			r.Repeats++
		}
		seen[run.Key] = true
	}
}

func (r row) overhead() time.Duration { return r.Took - r.Checks }

// frugal reports whether pawl added at most 10% or 100 ms to its checks.
func (r row) frugal() bool { return r.overhead() <= max(r.Checks/10, 100*time.Millisecond) }

func (r row) String() string {
	line := fmt.Sprintf("%s %.8s %s, %d ms + %d ms, %v: %s",
		r.Project, r.Commit, r.Outcome, r.Checks.Milliseconds(), r.overhead().Milliseconds(), r.Trees, text.Line(r.Subject, 60))
	if r.Reason != "" {
		line += "\n    " + text.Line(r.Reason, 400)
	}
	return line
}

// summarize writes a line for each project, and one for all.
func summarize(out io.Writer, rows []row) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nproject\tleft out\taccepted\trate\truns\trepeats\tmedian checks\tmedian added\tadded\twithin 10% or 100 ms")
	for i, first := range rows {
		if i == 0 || rows[i-1].Project != first.Project {
			total(table, first.Project, slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.Project != first.Project }))
		}
	}
	total(table, "all", rows)
	return table.Flush()
}

func total(table io.Writer, name string, all []row) {
	rows := slices.DeleteFunc(slices.Clone(all), func(r row) bool { return r.Outcome == failing })
	if len(rows) == 0 {
		fmt.Fprintf(table, "%s\t%d\t0 of 0\n", name, len(all))
		return
	}
	var taken, runs, repeats, frugal int
	var checks, added []time.Duration
	var allChecks, allAdded time.Duration
	for _, r := range rows {
		if r.Outcome == accepted {
			taken++
		}
		if r.frugal() {
			frugal++
		}
		runs, repeats = runs+len(r.Trees), repeats+r.Repeats
		checks, added = append(checks, r.Checks), append(added, r.overhead())
		allChecks, allAdded = allChecks+r.Checks, allAdded+r.overhead()
	}
	fmt.Fprintf(table, "%s\t%d\t%d of %d\t%.1f%%\t%d\t%d\t%d ms\t%d ms\t%.1f%%\t%d of %[4]d\n",
		name, len(all)-len(rows), taken, len(rows), 100*float64(taken)/float64(len(rows)), runs, repeats,
		median(checks).Milliseconds(), median(added).Milliseconds(), 100*allAdded.Seconds()/allChecks.Seconds(), frugal)
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
