package protocol

import (
	"testing"

	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/ladder"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

const onDevice = kit.Brief + `
[[checks]]
id = "V2"
criteria = ["AC1"]
kind = "runtime"
needs = "device"
steps = """
Pay 0.025 on a phone.
Read the receipt.
"""
`

func inbox(w *kit.World) []ladder.Ask {
	return kit.Rows[ladder.Ask](w.Pawl("inbox", "--json").Exits(0))
}

func blockedOnDevice(w *kit.World) string {
	w.Helper()
	return string(w.Deliver(onDevice).Ends(4, delivery.Blocked, 0).Result().Run)
}

func rules(justified bool) script.Move {
	return kit.Opine(delivery.Opinion{Rulings: []delivery.Ruling{{Subject: "V2", Justified: justified, Reason: "I looked at the photograph."}}})
}

func TestDeviceCheckAsksOnceAndCanBeWaived(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	run := blockedOnDevice(w)
	w.Pawl("resume").Exits(4)
	if asks := inbox(w); len(asks) != 1 {
		t.Fatalf("the inbox holds %v", asks)
	} else {
		w.Holds(asks[0].Text, "2. Pay 0.025 on a phone.", "3. Read the receipt.")
	}
	w.Pawl("waive", run, "V1", "--reason", "Slow.").Exits(2)
	w.Pawl("waive", run, "V2").Exits(2)
	w.Pawl("waive", run, "V2", "--reason", "No phone here.").Exits(0)
	done := w.Pawl("resume", "--json").Ends(0, delivery.DoneWithNotes, 0)
	w.Holds(done.File("summary.md"), "V2 was waived by tester for want of a device", "No phone here.", "Pay 0.025")
	if len(inbox(w)) != 0 || w.Model.Started("reviewer") != 1 {
		t.Error("the ask stayed, or the review was paid for again")
	}
}

func TestAttestationCountsOnlyOnceAReviewerAcceptsIt(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	run := blockedOnDevice(w)
	w.Plays("reviewer", rules(false))
	w.Pawl("attest", run, "V2", "--observed", "Fine.").Exits(0)
	w.Pawl("resume", "--json").Ends(4, delivery.Blocked, 0)

	w.Plays("reviewer", rules(true))
	w.Pawl("attest", run, "V2", "--by", "the tester", "--build", "1.4+17", "--observed", "It shows 0.03.", "--file", w.Put(w.Outside+"/photo.txt", "0.03")).Exits(0)
	done := w.Pawl("resume", "--json").Ends(0, delivery.Done, 0)
	if v := done.Review("review-1").Verification[1]; v.Status != check.Pass || v.ExecutedBy != "the tester" || v.Target != "1.4+17" || done.File(v.Evidence[0]) != "0.03" {
		t.Errorf("V2 stands as %+v", v)
	}
}

func TestAttestationOfAnotherSourceIsStale(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Pawl("attest", blockedOnDevice(w), "V2", "--observed", "It shows 0.03.").Exits(0)
	w.Put("price.sh", kit.Fixed+"# edited since\n")
	w.Pawl("resume", "--json").Ends(4, delivery.Blocked, 0)
}

func TestWaiverHidesNoFailureThatAPersonSaw(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	run := blockedOnDevice(w)
	w.Pawl("attest", run, "V2", "--failed", "--observed", "It shows 0.02.").Exits(0)
	w.Pawl("waive", run, "V2", "--reason", "Never mind.").Exits(0)
	w.Pawl("resume", "--json").Ends(3, delivery.NeedsHuman, 2)
	w.Holds(w.Saw("fixer"), "It shows 0.02.")
}
