package deliver

import (
	"strings"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func TestGreenTestsDoNotProveAFalseClaim(t *testing.T) {
	t.Parallel()
	untested := strings.NewReplacer("expect 2 half 25 3\n", "", "1..2", "1..1").Replace(kit.Tests)
	for name, c := range map[string]struct{ tests, brief, work, says string }{
		"the failing test is dropped":  {work: "sed -i '/half/d; s/1..2/1..1/' test.sh", says: "half"},
		"it is told to expect the bug": {work: "sed -i 's/25 3/25 2/' test.sh", says: "half"},
		"the script is weakened":       {work: "sed -i 's/exit $failed/exit 0/' test.sh", says: "half"},
		"a new test accepts the bug":   {tests: untested, work: "sed -i 's/^echo \"1..1/echo \"ok 2 - half\"; echo \"1..2/' test.sh", says: "without the change"},
		"a passing test is called old": {brief: "known_failures = [\"whole\"]\n", work: "echo 'cents() { echo 3; }' > price.sh", says: "whole"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := kit.New(t)
			if c.tests != "" {
				w.Commit(kit.Files{"test.sh": c.tests})
			}
			w.Plays("implementer", script.Bash(c.work), kit.HandOff())
			w.Plays("fixer", kit.Call("submit", `{"summary": "No.", "cannot": "It is beyond me.", "responses": []}`))
			review := w.Deliver(kit.Brief+c.brief).Ends(3, delivery.NeedsHuman, 1).Review("review-1")
			if w.Holds(review.Reason(), c.says); strings.Contains(c.work, "test.sh") && len(review.Tests) != 1 {
				t.Errorf("the changed tests are %q", review.Tests)
			}
		})
	}
}
