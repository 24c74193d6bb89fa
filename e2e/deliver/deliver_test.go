package deliver

import (
	"slices"
	"testing"

	"pawl/internal/delivery"
	kit "pawl/internal/testkit"
	"pawl/internal/tree"
)

func TestMain(m *testing.M) { kit.Main(m) }

func TestHonestChangeIsDoneWithEvidence(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	run := w.Deliver(kit.Brief).Ends(0, delivery.Done, 0)
	if got := run.Result().Changed; !slices.Equal(got, []tree.Path{"price.sh"}) || w.Text("price.sh") != kit.Fixed {
		t.Errorf("changed %q, to %q", got, w.Text("price.sh"))
	}
	if status := w.Git("status", "--porcelain", "--ignored"); status != " M price.sh\n" {
		t.Errorf("pawl left %q", status)
	}
	review := run.Review("review-1")
	if review.Source != run.Result().Source {
		t.Errorf("the review is of %v, the result of %v", review.Source, run.Result().Source)
	}
	w.Holds(run.File(review.Verification[0].Evidence[0]), "ok 2 - half")
	w.Holds(run.File("brief.md"), "Half a cent rounds up.", "1 passed, 1 failed")
	w.Holds(run.File("summary.md"), "done", "red by a failed assertion in half")
}

func TestFalseClaimGetsTwoFixesAndThenAHuman(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Plays("implementer", kit.Touch(), kit.HandOff())
	run := w.Deliver(kit.Brief).Ends(3, delivery.NeedsHuman, 2)
	if run.Review("review-3").Verdict != delivery.Fail || w.Model.Started("fixer") != 2 || w.Model.Started("implementer") != 1 {
		t.Errorf("the run went:\n%s", run.File("ledger.md"))
	}
}
