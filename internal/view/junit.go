package view

import (
	"cmp"
	"encoding/xml"
	"slices"

	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/rundir"
	"pawl/internal/runner"
	"pawl/internal/text"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

func (s *junitSuite) add(name, file string, status runner.Status, message string) {
	c := junitCase{Class: s.Name, Name: name, File: file}
	switch s.Tests++; status {
	case runner.Passed:
	case runner.Failed:
		c.Failure = &junitMessage{text.Plain(message)}
		s.Failures++
	default:
		c.Skipped = &junitMessage{text.Plain(message)}
		s.Skipped++
	}
	s.Cases = append(s.Cases, c)
}

// JUnit returns an ended run as JUnit XML: one suite for its verdict and
// findings, and one with the tests of each check.
func JUnit(r *rundir.Record) ([]byte, error) {
	own := junitSuite{Name: "pawl"}
	if r.Ended.ExitCode() == 0 {
		own.add("verdict", "", runner.Passed, "")
	} else {
		own.add("verdict", "", runner.Failed, r.Ended.Reason)
	}
	for _, review := range r.Standing() {
		for _, f := range review.Blocking() {
			own.add(string(f.ID), fileOf(f), runner.Failed, f.Issue)
		}
	}
	suites := []junitSuite{own}
	if matrix := r.Round().Matrix; matrix != nil {
		for _, result := range slices.DeleteFunc(slices.Clone(matrix.Results), func(r check.Result) bool { return len(r.Receipts) == 0 }) {
			report, err := check.Tests(r.Journal(), result.Receipts[0])
			if err != nil {
				return nil, err
			}
			c, _ := r.Frozen.Check(result.Check)
			suite := junitSuite{Name: string(c.ID)}
			for _, t := range report.Tests {
				if t.Status == runner.Failed && slices.ContainsFunc(c.KnownFailures, t.Is) {
					t.Status = runner.ExpectedFailure
				}
				suite.add(t.ID, string(t.File), t.Status, t.Message)
			}
			if len(report.Tests) == 0 { // The command is all the test that there is.
				status := map[check.Status]runner.Status{check.Pass: runner.Passed, check.Fail: runner.Failed}[result.Status]
				suite.add(text.Line(c.Run, 200), "", status, cmp.Or(result.Blocker, result.Actual))
			}
			suites = append(suites, suite)
		}
	}
	encoded, err := xml.MarshalIndent(struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}{Suites: suites}, "", "  ")
	return slices.Concat([]byte(xml.Header), encoded, []byte("\n")), err
}

func fileOf(f delivery.Finding) string {
	if f.File == nil {
		return ""
	}
	return *f.File
}
