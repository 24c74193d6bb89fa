package check

import (
	"cmp"
	"fmt"
	"strings"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/runner"
	"pawl/internal/service"
	"pawl/internal/text"
	"pawl/internal/tree"
)

// A Tree is one of the states of the source that a check is tried on.
type Tree string

// The trees.
const (
	Final          Tree = "final"
	Baseline       Tree = "baseline"
	OldTests       Tree = "old-tests" // the baseline's tests and configuration, on the final source
	NewTests       Tree = "new-tests" // the final tests, on the baseline's source
	Canary         Tree = "canary"
	BaselineCanary Tree = "baseline-canary"
)

// Describe says what t holds.
func (t Tree) Describe() string {
	switch t {
	case Baseline:
		return "the baseline"
	case OldTests:
		return "the final source with the baseline's tests"
	case NewTests:
		return "the baseline's source with the final tests"
	case Canary:
		return "the final source with a test that must fail"
	case BaselineCanary:
		return "the baseline with a test that must fail"
	default:
		return "the final source"
	}
}

// A Receipt is one run of one command, and is void for any other source.
type Receipt struct {
	Command string    `json:"command"`
	Tree    Tree      `json:"tree"`
	Source  tree.Hash `json:"source"`
	// Key is the same for runs that should give the same result.
	Key tree.Hash `json:"key"`
	gate.Exit
	// Setup is the setup command that failed, so that Command never ran.
	Setup   string `json:"setup,omitempty"`
	Missing string `json:"missing,omitempty"` // a program
	// Failure is the step or the service that failed, and Blocker why there was no browser.
	Failure     string            `json:"failure,omitempty"`
	Blocker     string            `json:"blocker,omitempty"`
	Services    []service.Process `json:"services,omitempty"`
	Screenshots []Screenshot      `json:"screenshots,omitempty"`
	// Elsewhere means that the view could not be at the workspace's own path.
	Elsewhere bool `json:"elsewhere,omitempty"`
	// Recalled means that an earlier run of pawl made this receipt.
	Recalled bool `json:"recalled,omitempty"`

	Runners []string `json:"runners,omitempty"`
	Tally   Tally    `json:"tally,omitzero"`
	runner.Route
	// Output and Report name blobs: the text, and the runner.Report as JSON.
	Output tree.Hash `json:"output"`
	Report tree.Hash `json:"report"`
}

// Topic implements event.Fact.
func (Receipt) Topic() event.Topic { return "fact/check/receipt" }

// String says how the command ended.
func (r Receipt) String() string {
	end := fmt.Sprint("exit ", r.Code)
	if r.Stopped != "" {
		end = "stopped because " + r.Stopped
	}
	switch {
	case r.Setup != "":
		return fmt.Sprintf("the setup command `%s` failed: %s", text.Line(r.Setup, 80), end)
	case r.Failure != "":
		return text.Line(r.Failure, 300)
	case len(r.Screenshots) > 0:
		return "every step held"
	case len(r.Runners) == 0:
		return end
	}
	return end + ", " + r.Tally.String()
}

// A Tally counts tests.
type Tally struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"` // with the expected failures
}

func tally(report runner.Report) (t Tally) {
	for _, test := range report.Tests {
		switch test.Status {
		case runner.Passed:
			t.Passed++
		case runner.Failed:
			t.Failed++
		default:
			t.Skipped++
		}
	}
	return t
}

func (t Tally) String() string {
	s := fmt.Sprint(t.Passed, " passed")
	if t.Failed > 0 {
		s += fmt.Sprint(", ", t.Failed, " failed")
	}
	if t.Skipped > 0 {
		s += fmt.Sprint(", ", t.Skipped, " skipped")
	}
	return s
}

const maxNamed = 5 // of a list, in a sentence

// nameSome names the first of a list.
func nameSome[S ~string](list []S) string {
	var names []string
	for _, name := range list[:min(len(list), maxNamed)] {
		names = append(names, cmp.Or(text.Line(string(name), 160), "?"))
	}
	if len(list) > maxNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(list)-maxNamed)
	}
	return strings.Join(names, ", ")
}

func ids(tests []runner.Test) (list []string) {
	for _, t := range tests {
		list = append(list, t.ID)
	}
	return list
}
