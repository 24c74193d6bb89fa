package check

import (
	"encoding/json"
	"slices"

	"pawl/internal/runner"
)

// A trial is one run of a command: its receipt, with the output and the report
// that the receipt names by hash.
type trial struct {
	Receipt
	report runner.Report
	output []byte
	canary runner.Canary
	tests  map[string]runner.Test
}

func newTrial(r Receipt, report runner.Report, output []byte) *trial {
	t := &trial{Receipt: r, report: report, output: output, tests: make(map[string]runner.Test, len(report.Tests))}
	for _, test := range report.Tests {
		t.tests[test.ID] = test
	}
	return t
}

// hasRunner reports whether a known runner took part.
func (t *trial) hasRunner() bool { return len(t.Runners) > 0 }

// finished reports whether the command ran to its own end.
func (t *trial) finished() bool { return t.Setup == "" && t.Stopped == "" && !t.report.Unfinished }

// passes reports whether nothing failed but the known failures.
func (t *trial) passes(known []string) bool {
	return t.finished() && len(t.report.Unexcused(known)) == 0 && (t.Code == 0 || t.Tally.Failed > 0)
}

// built reports whether the tests could be loaded and run, except those that
// cannot on the final source either.
func (t *trial) built(final *trial) bool {
	return t.Setup == "" && t.Tally.Passed+t.Tally.Failed > 0 &&
		!slices.ContainsFunc(t.report.Tests, func(test runner.Test) bool { return test.Broken && !final.tests[test.ID].Broken })
}

// reusable reports whether the result is due to the source alone, and so stands
// for any later run on it. Any other failure may be the machine's, and may have
// been mended since.
func (t *trial) reusable() bool {
	return t.finished() && len(t.Denied) == 0 && t.Missing == "" && t.Blocker == "" &&
		(t.Code == 0 || slices.ContainsFunc(t.report.Unexcused(nil), func(test runner.Test) bool { return !test.Broken }))
}

// record stores a trial, and makes it the known result for its key.
func (c *Checker) record(t *trial) error {
	err := c.store(t)
	c.trials[t.Key], c.earlier = t, append(c.earlier, t.Receipt)
	return err
}

// store puts a trial in the journal.
func (c *Checker) store(t *trial) error {
	report, err := json.Marshal(t.report)
	if err != nil {
		return err
	}
	t.Command, t.Output, t.Report = c.gate.Secrets.String(t.Command), c.thread.Keep(t.output), c.thread.Keep(report)
	return c.thread.Record(t.Receipt)
}

func (c *Checker) load(r Receipt) (*trial, error) {
	output, err := c.thread.Journal().Blob(r.Output)
	if err != nil {
		return nil, err
	}
	report, err := Tests(c.thread.Journal(), r)
	return newTrial(r, report, output), err
}
