// Package forge renders an ended run for a code host: as GitHub's annotations,
// and as SARIF.
//
// Both list the same problems, and a run that did not pass has at least one that
// is an error. Words from a repository or a model stay text in both.
package forge

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/report/digest"
	"pawl/internal/rundir"
	"pawl/internal/text"
	"pawl/internal/tree"
)

const maxMessage = 4000

// A Level is how much a problem matters, in the words of both forms.
type Level string

// The levels.
const (
	Error   Level = "error"
	Warning Level = "warning"
)

// A Problem is a finding, or the reason why a run has no verdict.
type Problem struct {
	Level   Level  `json:"level"`
	Rule    string `json:"rule"`
	Message string `json:"message"`
	File    string `json:"file,omitempty"` // from the repository's top
	Line    int    `json:"line,omitempty"`
}

// Problems returns those of a run that has ended. One that names no file is put
// on the first that changed, since a host shows only what has a place.
func Problems(r *rundir.Record) (problems []Problem) {
	add := func(p Problem, file tree.Path) {
		if file == "" && len(r.Ended.Changed) > 0 {
			file = r.Ended.Changed[0]
		}
		if p.File = string(file); file != "" && r.Baseline != nil {
			p.File = path.Join(string(r.Baseline.Prefix), p.File)
		}
		p.Message = text.Clip(strings.TrimSpace(text.Plain(p.Message)), maxMessage)
		problems = append(problems, p)
	}
	explained, tests := r.Ended.ExitCode() == 0, digest.Of(r).Tests()
	for _, review := range r.Standing() {
		for _, f := range review.Findings {
			p := Problem{Level: Warning, Rule: cmp.Or(string(f.Rule), "review"), Message: describe(f)}
			if f.Blocks() {
				p.Level, explained = Error, true
			}
			var file tree.Path
			file, p.Line = digest.Locate(f, r.Workspace, r.Ended.Changed)
			if file == "" && f.Rule != "" && f.Rule != check.Failed && len(tests) > 0 {
				file = tests[0] // The other rules are about tests.
			}
			add(p, file)
		}
	}
	if !explained {
		add(Problem{Level: Error, Rule: string(r.Ended.Status), Message: r.Ended.Reason}, "")
	}
	return problems
}

func describe(f delivery.Finding) string {
	return fmt.Sprintf("%s\nTrigger: %s\nSuggested fix: %s", f.Issue, f.Trigger, f.SuggestedFix)
}

// Annotation returns p as one line of a GitHub Actions log.
func (p Problem) Annotation() string {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	property := func(s string) string { return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(message(s)) }
	properties := "title=" + property("pawl: "+p.Rule)
	if p.File != "" {
		properties += ",file=" + property(p.File)
	}
	if p.Line > 0 {
		properties += fmt.Sprint(",line=", p.Line)
	}
	return fmt.Sprintf("::%s %s::%s", p.Level, properties, message(p.Message))
}
