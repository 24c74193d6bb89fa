// Package forge renders an ended run for a code host: as GitHub's annotations,
// and as SARIF.
//
// Both list the same problems, and a run that did not pass has at least one that
// is an error. Words from a repository or a model stay text in both.
package forge

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/report/digest"
	"pawl/internal/rundir"
	"pawl/internal/text"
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
	add := func(p Problem, place string) {
		if p.File, p.Line = locate(place); p.File == "" && len(r.Ended.Changed) > 0 {
			p.File = string(r.Ended.Changed[0])
		}
		if p.File != "" && r.Baseline != nil {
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
			place := strings.TrimPrefix(*cmp.Or(f.File, new("")), r.Workspace+"/")
			if place == "" && f.Rule != "" && f.Rule != check.Failed && len(tests) > 0 {
				place = string(tests[0]) // The other rules are about tests.
			}
			add(p, place)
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

// locate reads FILE, FILE:LINE or FILE:LINE-LINE. What lies outside the workspace is no place.
func locate(place string) (file string, line int) {
	file = place
	if name, rest, found := strings.Cut(place, ":"); found {
		if n, err := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]); err == nil {
			file, line = name, n
		}
	}
	if file = path.Clean(file); file == "." || !fs.ValidPath(file) {
		return "", 0
	}
	return file, line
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
