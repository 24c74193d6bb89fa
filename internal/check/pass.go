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
func (s *subject) mustPass(ctx context.Context) error {
	final := &s.final.Receipt
	switch {
	case s.flaky(final.Key):
		s.result.Actual = "flaky; last " + s.result.Actual
		s.fail(Defect{
			Rule: Flaky, Evidence: final, Issue: fmt.Sprintf("%s is flaky: two runs on the same source gave different results.", s.ID),
			Remedy: "Find what makes the result vary, and remove it. Running it again proves nothing.",
		})
		return nil
	case !s.final.passes(s.KnownFailures):
		if err := s.blameMachine(ctx); err != nil || s.result.Status == Blocked {
			return err
		}
		s.fail(s.failure())
		return nil
	case s.final.read() && final.Tally.Passed == 0:
		s.fail(Defect{
			Rule: NoTests, Evidence: final, Issue: fmt.Sprintf("%s passed no test (%v).", s.ID, final),
			Remedy: "Make the command select and run the tests.",
		})
		return nil
	case !s.final.read() && s.URL == "":
		s.remark("%s uses no test runner that pawl can read, so its exit status is all the evidence.", s.ID)
	}
	if final.Elsewhere {
		s.remark("The checks ran in a copy at another path than the workspace's, so what names the workspace by its absolute path saw the workspace itself.")
	}
	if s.wasFlaky(final.Command) {
		s.note("%s was flaky on an earlier state of the source.", s.ID)
	}
	return s.mustHaveFailedBefore(ctx)
}

func (s *subject) mustHaveFailedBefore(ctx context.Context) error {
	if len(s.KnownFailures) == 0 {
		return nil
	}
	baseline, err := s.baseline(ctx)
	if err != nil {
		return err
	}
	failing := s.final.report.Unexcused(nil)
	// A name can cover more tests than those that it was meant for.
	fresh := slices.DeleteFunc(slices.Clone(failing), func(t runner.Test) bool {
		before, existed := baseline.tests[t.ID]
		return before.Status == runner.Failed || !existed && baseline.tests[t.Family()].Status == runner.Failed
	})
	if names := unfounded(baseline, s.KnownFailures); len(names) > 0 {
		s.fail(Defect{
			Rule: KnownFailure, Evidence: &baseline.Receipt,
			Issue:  fmt.Sprintf("%s lists %s as a known failure, but no such test fails on the baseline.", s.ID, some(names)),
			Remedy: "The brief is wrong, and only a person can mend it.",
		})
	} else if len(fresh) > 0 {
		s.fail(Defect{
			Rule: KnownFailure, File: fresh[0].File, Evidence: &s.final.Receipt,
			Issue:  fmt.Sprintf("%s fails in %s, which did not fail on the baseline, so known_failures is no excuse.", s.ID, some(ids(fresh))),
			Remedy: "Mend the source so that these tests pass.",
		})
	} else if len(failing) > 0 {
		s.note("%s passes except for %s, which failed on the baseline too.", s.ID, some(ids(failing)))
	}
	return nil
}

// blameMachine blocks a failed check whose cause no edit of the source can mend.
func (s *subject) blameMachine(ctx context.Context) error {
	if s.final.Blocker != "" {
		s.block("%s", s.final.Blocker)
		return nil
	}
	output := s.final.output
	for _, host := range s.final.Denied {
		if name, _, _ := strings.Cut(host, ":"); bytes.Contains(output, []byte(name)) {
			s.block("It tried to reach %s, and the network is closed: resume with --allow net=%[1]s.", host)
			return nil
		}
	}
	for _, path := range s.workspace.Masked() {
		for line := range bytes.Lines(output) {
			if bytes.Contains(line, []byte(path.Base())) && bytes.Contains(bytes.ToLower(line), []byte("permission denied")) {
				s.block("It needs %s, which is masked: resume with --allow read=%s.", path, filepath.Join(s.gate.Workspace, string(path)))
				return nil
			}
		}
	}
	if s.final.Missing == "" || isOwnScript(s.final.Missing) {
		return nil
	}
	baseline, err := s.baseline(ctx)
	if err == nil && baseline.Missing == s.final.Missing {
		s.block("%s is missing, on the baseline too: install it, then resume.", s.final.Missing)
	}
	return err
}

// isOwnScript reports whether a missing program is one for the change to bring.
func isOwnScript(program string) bool {
	return strings.Contains(program, "/") && filepath.IsLocal(program) && !slices.ContainsFunc(strings.Split(program, "/"), toolchain.Dependencies)
}

func (s *subject) failure() Defect {
	final := s.final
	d := Defect{Rule: Failed, Evidence: &final.Receipt, Issue: fmt.Sprintf("%s fails (%v).", s.ID, final), Remedy: "Mend the source so that the check passes as it stands."}
	failing := final.report.Unexcused(s.KnownFailures)
	if len(failing) > 0 {
		d.File, d.Issue = failing[0].File, fmt.Sprintf("%s fails (%v): %s.", s.ID, final, some(ids(failing)))
	}
	switch {
	case final.Failed():
	case len(failing) > 0:
		d.Issue += " Its exit status hides that."
	default:
		d.Issue += " The test runner never reached its end: something exits early."
	}
	if len(final.Denied) > 0 {
		d.Issue += fmt.Sprintf(" The closed network refused %s.", some(final.Denied))
	}
	hidden := slices.DeleteFunc(slices.Sorted(maps.Keys(s.hidden())), isLitter)
	if len(hidden) > 0 {
		d.Issue += fmt.Sprintf(" Checks do not see what the run did to ignored files (%s).", some(hidden))
	}
	return d
}

func isLitter(path tree.Path) bool {
	return toolchain.Litter(path.Base()) || slices.ContainsFunc(strings.Split(string(path), "/"), func(name string) bool {
		return toolchain.Regenerable(name, func(string) bool { return false }) && !toolchain.Dependencies(name)
	})
}

// ran reports whether a test came to a verdict.
func ran(t runner.Test) bool { return t.Status == runner.Passed || t.Status == runner.Failed }
