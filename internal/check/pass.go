package check

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/runner"
	"pawl/internal/toolchain"
	"pawl/internal/tree"
)

// mustPass judges the check by its run on the final source.
func (ce *checkExam) mustPass(ctx context.Context) error {
	final := &ce.final.Receipt
	switch {
	case ce.flaky(final.Key):
		ce.result.Actual = "flaky; last " + ce.result.Actual
		ce.fail(Defect{
			Rule: Flaky, Evidence: final, Issue: fmt.Sprintf("%s is flaky: two runs on the same source gave different results.", ce.ID),
			Remedy: "Find what makes the result vary, and remove it. Running it again proves nothing.",
		})
		return nil
	case !ce.final.passes(ce.KnownFailures):
		if err := ce.blameMachine(ctx); err != nil || ce.result.Status == Blocked {
			return err
		}
		ce.fail(ce.failure())
		return nil
	case ce.final.hasRunner() && final.Tally.Passed == 0:
		ce.fail(Defect{
			Rule: NoTests, Evidence: final, Issue: fmt.Sprintf("%s passed no test (%v).", ce.ID, final),
			Remedy: "Make the command select and run the tests.",
		})
		return nil
	case !ce.final.hasRunner() && ce.URL == "":
		ce.remark("%s uses no test runner that pawl can read, so its exit status is all the evidence.", ce.ID)
	}
	if final.Elsewhere {
		ce.remark("The checks ran in a copy at another path than the workspace's, so what names the workspace by its absolute path saw the workspace itself.")
	}
	if ce.wasFlaky(final.Command) {
		ce.note("%s was flaky on an earlier state of the source.", ce.ID)
	}
	return ce.mustHaveFailedBefore(ctx)
}

// mustHaveFailedBefore accepts known_failures only for tests that failed on the
// baseline.
func (ce *checkExam) mustHaveFailedBefore(ctx context.Context) error {
	if len(ce.KnownFailures) == 0 {
		return nil
	}
	baseline, err := ce.baseline(ctx)
	if err != nil {
		return err
	}
	failing := ce.final.report.Unexcused(nil)
	// A name can cover more tests than those that it was meant for.
	fresh := slices.DeleteFunc(slices.Clone(failing), func(t runner.Test) bool {
		before, existed := baseline.tests[t.ID]
		return before.Status == runner.Failed || !existed && baseline.tests[t.Family()].Status == runner.Failed
	})
	if names := unfounded(baseline, ce.KnownFailures); len(names) > 0 {
		ce.fail(Defect{
			Rule: KnownFailure, Evidence: &baseline.Receipt,
			Issue:  fmt.Sprintf("%s lists %s as a known failure, but no such test fails on the baseline.", ce.ID, nameSome(names)),
			Remedy: "The brief is wrong, and only a person can mend it.",
		})
	} else if len(fresh) > 0 {
		ce.fail(Defect{
			Rule: KnownFailure, File: fresh[0].File, Evidence: &ce.final.Receipt,
			Issue:  fmt.Sprintf("%s fails in %s, which did not fail on the baseline, so known_failures is no excuse.", ce.ID, nameSome(ids(fresh))),
			Remedy: "Mend the source so that these tests pass.",
		})
	} else if len(failing) > 0 {
		ce.note("%s passes except for %s, which failed on the baseline too.", ce.ID, nameSome(ids(failing)))
	}
	return nil
}

// blameMachine blocks a failed check whose cause no edit of the source can mend.
func (ce *checkExam) blameMachine(ctx context.Context) error {
	if ce.final.Blocker != "" {
		ce.block("%s", ce.final.Blocker)
		return nil
	}
	output := ce.final.output
	for _, host := range ce.final.Denied {
		if name, _, _ := strings.Cut(host, ":"); bytes.Contains(output, []byte(name)) {
			ce.block("It tried to reach %s, and the network is closed: resume with --allow net=%[1]s.", host)
			return nil
		}
	}
	for _, path := range ce.workspace.Masked() {
		for line := range bytes.Lines(output) {
			if bytes.Contains(line, []byte(path.Base())) && bytes.Contains(bytes.ToLower(line), []byte("permission denied")) {
				ce.block("It needs %s, which is masked: resume with --allow read=%s.", path, filepath.Join(ce.gate.Workspace, string(path)))
				return nil
			}
		}
	}
	if ce.final.Missing == "" || isOwnScript(ce.final.Missing) {
		return nil
	}
	baseline, err := ce.baseline(ctx)
	if err == nil && baseline.Missing == ce.final.Missing {
		ce.block("%s is missing, on the baseline too: install it, then resume.", ce.final.Missing)
	}
	return err
}

// isOwnScript reports whether a missing program is one for the change to bring.
func isOwnScript(program string) bool {
	return strings.Contains(program, "/") && filepath.IsLocal(program) && !slices.ContainsFunc(strings.Split(program, "/"), toolchain.Dependencies)
}

// failure describes the failed run on the final source.
func (ce *checkExam) failure() Defect {
	final := ce.final
	d := Defect{Rule: Failed, Evidence: &final.Receipt, Issue: fmt.Sprintf("%s fails (%v).", ce.ID, final), Remedy: "Mend the source so that the check passes as it stands."}
	failing := final.report.Unexcused(ce.KnownFailures)
	if len(failing) > 0 {
		d.File, d.Issue = failing[0].File, fmt.Sprintf("%s fails (%v): %s.", ce.ID, final, nameSome(ids(failing)))
	}
	switch {
	case final.Failed():
	case len(failing) > 0:
		d.Issue += " Its exit status hides that."
	default:
		d.Issue += " The test runner never reached its end: something exits early."
	}
	if len(final.Denied) > 0 {
		d.Issue += fmt.Sprintf(" The closed network refused %s.", nameSome(final.Denied))
	}
	hidden := slices.DeleteFunc(slices.Sorted(maps.Keys(ce.hidden())), isLitter)
	if len(hidden) > 0 {
		d.Issue += fmt.Sprintf(" Checks do not see what the run did to ignored files (%s).", nameSome(hidden))
	}
	return d
}

// isLitter reports whether a path is a cache or a build's output, and not worth a
// mention.
func isLitter(path tree.Path) bool {
	return toolchain.Litter(path.Base()) || slices.ContainsFunc(strings.Split(string(path), "/"), func(name string) bool {
		return toolchain.Regenerable(name, func(string) bool { return false }) && !toolchain.Dependencies(name)
	})
}

// ran reports whether a test came to a verdict.
func ran(t runner.Test) bool { return t.Status == runner.Passed || t.Status == runner.Failed }

// flaky reports whether runs of the final source with this key disagree.
func (c *Checker) flaky(key tree.Hash) bool {
	type outcome struct {
		exitedZero bool
		failed     int
	}
	outcomes := map[outcome]bool{}
	for _, r := range c.earlier {
		if r.Key == key && r.Tree == Final && r.Setup == "" && r.Missing == "" && r.Blocker == "" && len(r.Denied) == 0 {
			outcomes[outcome{r.Code == 0, r.Tally.Failed}] = true
		}
	}
	return len(outcomes) > 1
}

// wasFlaky reports whether command has been flaky on any source of this run.
func (c *Checker) wasFlaky(command string) bool {
	return slices.ContainsFunc(c.earlier, func(r Receipt) bool { return r.Command == command && c.flaky(r.Key) })
}
