//go:build unix

package surfaces

import (
	"bytes"
	"image"
	"image/png"
	"slices"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func TestReportInABrowser(t *testing.T) {
	t.Parallel()
	w := world(t)
	b := browse(w)
	note := kit.Finding(delivery.Low, delivery.InScope)
	note.File = "price.sh:1"
	w.Plays("implementer", kit.Fix(), script.Bash("echo '# More to come.' >> test.sh"), kit.HandOff())
	run := w.Deliver(kit.Brief + onADevice + "[[checks]]\nid = 'V3'\ncriteria = ['AC1']\nkind = 'runtime'\nneeds = 'host'\nsteps = 'Try it on the till.'\n").Exits(4).Result().Run
	var picture bytes.Buffer
	w.Must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 900, 40))))
	w.Pawl("attest", string(run), "V2", "--observed", "It shows 3 cents", "--file", w.Put(w.Outside+"/receipt.png", picture.String())).Exits(0)
	w.Pawl("waive", string(run), "V3", "--reason", "The till is away").Exits(0)
	w.Plays("reviewer", kit.Opine(delivery.Opinion{Findings: []delivery.Claim{note}, Rulings: []delivery.Ruling{{Subject: "V2", Justified: true, Reason: "It shows."}}}))
	w.Pawl("resume").Exits(0)

	b.visit("file://" + reportOf(w)).fits()
	order := []string{"verdict", "findings", "criteria", "gaps", "screenshots", "diff", "tests", "receipts", "timeline", "claims", "colophon"}
	if got := eval[[]string](b, `[...document.querySelectorAll("main > *")].map(part => part.id)`); !slices.Equal(got, order) {
		t.Errorf("the sections are %q", got)
	}
	w.Holds(b.text("#verdict"), "Done with notes", kit.Task, "V1 failed without the change", "changed: test.sh", "The till is away")
	w.Holds(b.text("#criteria .before .bad"), "fail")
	w.Holds(b.text("#criteria .now .good"), "pass")
	w.Holds(b.text("#diff .added + .placed"), note.Issue)
	w.Holds(b.text("#tests"), "test.sh", "More to come")
	w.Lacks(b.text("#diff"), "test.sh")
	w.Holds(b.text("#timeline"), "implementer", "checks", "reviewer", "In all")
	if width := eval[int](b, `document.querySelector("#screenshots img").naturalWidth`); width != 900 {
		t.Errorf("the screenshot is %d pixels wide", width)
	}
	if n := eval[int](b, `performance.getEntriesByType("resource").length + document.scripts.length`); n > 0 {
		t.Errorf("the report has %d scripts and other files", n)
	}
}

func TestReportOfAFailureShowsItUnfolded(t *testing.T) {
	t.Parallel()
	w := world(t)
	b := browse(w)
	w.Plays("implementer", kit.Touch(), kit.HandOff())
	w.Deliver(kit.Brief).Exits(3)
	b.visit("file://" + reportOf(w))
	w.Holds(b.text("#verdict.bad"), "Needs human", "V1 failed", "0 of 1")
	w.Lacks(b.text("#verdict"), "All tests pass", "no blocking defect")
	w.Holds(b.text("#receipts"), "not ok 2 - half")
	w.Holds(b.text("#earlier"), "R1-1", "R2-1", "claims to have resolved it")
}

func TestReportAsMarkdownAndWithoutSecrets(t *testing.T) {
	t.Parallel()
	w := world(t)
	w.Put("price.sh", kit.Fixed+"key="+kit.Key+"\n")
	w.Pawl("verify", "--check", "bash test.sh")
	page := w.Outside + "/page.html"
	w.Pawl("report", "-o", page).Exits(0)
	w.Holds(w.Text(page), "key=[redacted:", "No reviewer has read this work")
	w.Lacks(w.Text(page), kit.Key)

	w.Git("checkout", ".")
	w.Deliver(kit.Brief).Exits(0)
	w.Holds(w.Pawl("report", "--markdown").Exits(0).Out,
		"## "+kit.Task+"\n\n**✓ Done:**", "| ✓ pass | AC1: Half a cent rounds up. | V1 |", "| V1 `bash test.sh` | ✗ fail: a failed assertion in half | ✓ pass", "`price.sh` modified (+1 −1)")
	w.Pawl("report", "no-such-run").Exits(2)
}

func TestEveryModeHasAReport(t *testing.T) {
	t.Parallel()
	w := world(t)
	w.Plays("agent", script.Say("In price.sh."))
	w.Pawl("exec", "Where?").Exits(0)
	w.Holds(w.Text(reportOf(w)), "Answered", "In price.sh.")
	w.Pawl("cage", "--", "sh", "-c", "echo caged > new.txt").Exits(0)
	w.Holds(w.Text(reportOf(w)), "new.txt", "caged")
	w.Pawl("review", "--check", "bash test.sh").Exits(3)
	w.Holds(w.Text(reportOf(w)), "<title>Failed: ")
}
