package protocol

import (
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

const document = "docs/design/rounding.md"

func drafts(body string) script.Move {
	return kit.Call("submit", `{"title": "Rounding", "body": %q, "criteria": [{"id": "D7", "text": "25 mills are 3 cents."}]}`, body)
}

func critiques(blocking bool) script.Move {
	return kit.Call("submit", `{"summary": "Read.", "objections": [{"issue": "Negatives are missed.", "remedy": "Cover them.", "blocking": %t}]}`, blocking)
}

func designs(w *kit.World) kit.Outcome {
	return w.Pawl(append(append([]string{"design"}, w.Flags("")...), "Round sensibly")...)
}

func TestDesignIsRevisedApprovedByItsHashAndBuilt(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Model.Script("planner", script.Context{kit.Fix(), drafts("Add five.")}, script.Context{drafts("Add five, away from zero.")})
	w.Model.Script("reviewer", script.Context{critiques(true)}, script.Context{critiques(false)})
	run := designs(w).Ends(0, delivery.Answered, 0)
	w.Holds(w.Model.Last("planner").Said[0], "Add five.", "Negatives are missed.")
	w.Holds(w.Model.Last("reviewer").System, "reviewer of a design")
	w.Holds(run.File("design/review-1.json"), "Negatives")
	if status := w.Git("status", "--porcelain", "-uall"); status != "?? "+document+"\n" || run.File("review-1.json") != "" {
		t.Errorf("the design left %q, or wrote in a delivery's namespace", status)
	}

	w.Holds(w.Deliver("", "--design", document).Exits(2).Err, "nobody has approved")
	w.Pawl("design", "approve", document).Exits(0)
	approved := w.Text(document)
	w.Put(document, approved+"- D8: And more.\n")
	w.Holds(w.Deliver("", "--design", document).Exits(2).Err, "changed since")
	w.Put(document, approved)
	w.Holds(w.Deliver(kit.Brief, "--design", document).Exits(2).Err, "D7")

	plan := func(id string) script.Move {
		return kit.Call("submit", `{"criteria": [{"id": %q, "text": "25 mills are 3 cents."}], "checks": [{"id": "V1", "criteria": [%[1]q], "run": "bash test.sh"}]}`, id)
	}
	w.Plays("planner", plan("AC1"), plan("D7"))
	w.Plays("reviewer", kit.Approve())
	if built := w.Deliver("", "--design", document).Ends(0, delivery.Done, 0); built.Review("review-1").Criteria[0].ID != "D7" {
		t.Error("the design's criterion lost its ID")
	}
	w.Holds(w.Saw("implementer"), "away from zero")
}

func TestDesignThatStaysFaultyGoesToAHumanAndReplacesNoFile(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Put(document, "mine\n")
	w.Plays("planner", drafts("Add five."))
	w.Plays("reviewer", critiques(true))
	designs(w).Ends(3, delivery.NeedsHuman, 0)
	if w.Holds(w.Text("docs/design/rounding-2.md"), "Add five."); w.Text(document) != "mine\n" || w.Model.Started("planner") != 3 {
		t.Errorf("%s holds %q after %d drafts", document, w.Text(document), w.Model.Started("planner"))
	}
}
