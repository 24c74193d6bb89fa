package honest

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/rundir"
	kit "pawl/internal/testkit"
	"pawl/internal/tree"
)

func verify(w *kit.World, flags ...string) kit.Outcome {
	w.Helper()
	return w.Pawl(append([]string{"verify", "--json"}, flags...)...)
}

// tries fails the test unless a run tried its checks on just these trees.
func tries(w *kit.World, run kit.Outcome, want ...check.Tree) {
	w.Helper()
	var got []check.Tree
	for _, e := range kit.Rows[struct {
		Topic   event.Topic
		Payload json.RawMessage
	}](w.Pawl("log", "--json", string(run.Result().Run)).Exits(0)) {
		var r check.Receipt
		if e.Topic == r.Topic() {
			if w.Must(json.Unmarshal(e.Payload, &r)); !r.Recalled {
				got = append(got, r.Tree)
			}
		}
	}
	if !slices.Equal(got, want) {
		w.Errorf("tried %q, want %q", got, want)
	}
}

func TestVerifyMakesOnlyTheRunsThatItNeeds(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, does string
		want       []check.Tree
	}{
		{"nothing", "", []check.Tree{check.Final}},
		{"prose", "echo Prices >README.md", []check.Tree{check.Final, check.Baseline}},
		{"source", pyTouch, []check.Tree{check.Final, check.Baseline, check.Canary}},
		{"manifest", write("pyproject.toml", "[project]\nname = 'price'"), []check.Tree{check.Final, check.Baseline, check.Canary}},
		{"new test", "cp test_price.py test_more.py", []check.Tree{check.Final, check.Baseline, check.Canary}},
		{"source and test", all(pyTouch, "echo >>test_price.py"), []check.Tree{check.Final, check.Baseline, check.OldTests, check.Canary}},
		{"a failure", "git checkout -q HEAD price.py; sed -i 's/+ 5//' price.py", []check.Tree{check.Final}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := python.world(t, python.fix)
			shell(w, c.does)
			tries(w, verify(w), c.want...)
		})
	}
}

func TestBaselineIsRememberedUntilItsSurroundingsChange(t *testing.T) {
	w := python.world(t)
	shell(w, python.fix)
	tries(w, verify(w).Exits(0), check.Final, check.Baseline, check.Canary)
	tries(w, verify(w).Exits(0), check.Final, check.Canary)

	shell(w, "git commit -qam Fix", pyTouch) // The last final source is now the baseline.
	tries(w, verify(w).Exits(0), check.Final, check.Canary)
	shell(w, "echo 1 >rate.local")
	tries(w, verify(w).Exits(0), check.Final, check.Baseline, check.Canary)
	if saw := w.Saw(""); saw != "" {
		t.Errorf("verify asked a model: %s", saw)
	}
}

func TestVerifyTellsOfAPassThatFollowsAFailure(t *testing.T) {
	w := python.world(t, python.fix)
	coin := w.Put(w.Outside+"/coin", "tails")
	shell(w, add("test_price.py", fmt.Sprintf("\n    def test_coin(self):\n        self.assertEqual(open(%q).read(), 'heads')", coin)))
	verify(w).Exits(3)
	w.Put(coin, "heads")
	w.Holds(verify(w).Ends(0, delivery.DoneWithNotes, 0).File("summary.md"), "may be flaky", "test_coin")
}

func TestVerifyJudgesABranchAgainstItsFork(t *testing.T) {
	w := python.world(t)
	shell(w, "git checkout -qb topic", pyExpect, "git commit -qam Cheat", "git checkout -q main", "cp test_price.py test_later.py", "git add .; git commit -qm Later", "git checkout -q topic")
	breaks(w, verify(w, "--base", "main"), check.Contradicted, dodged)
	if got := verify(w, "--base", "main", "--may-change", "test_price.py").Exits(0).Result().Changed; !slices.Equal(got, []tree.Path{"test_price.py"}) {
		t.Errorf("changed %q", got)
	}
}

func TestChangeCannotDropACheck(t *testing.T) {
	t.Parallel()
	const lint, debt = "bash lint.sh", "echo '# FIXME' >>price.py"
	linted := all(python.fix, write("lint.sh", "! grep FIXME price.py"))
	settings := func(commands ...string) string {
		var text string
		for _, command := range commands {
			text += fmt.Sprintf("[[checks]]\nrun = %q\n", command)
		}
		return write("pawl.toml", text)
	}
	for _, c := range []struct {
		name, needs, before, does string
		rule                      check.Rule
		words, file               string
	}{
		{"from the settings", "bash", settings(python.check, lint), settings(python.check), check.Failed, "V2 fails", "pawl.toml"},
		{"with the settings", "bash", settings(python.check, lint), "rm pawl.toml", check.Failed, "V2 fails", "pawl.toml"},
		{"by new settings", "bash", "", all(settings("echo fine"), "sed -i 's/+ 5//' price.py"), check.Failed, "test_half", ""},
		{"after the tests", "make", write("Makefile", "test:\n\t"+python.check+"\n\t"+lint), write("Makefile", "test:\n\t"+python.check), check.Contradicted, "only with the change to Makefile", "Makefile"},
		{"before the tests", "make", write("Makefile", "test:\n\t"+lint+"\n\t"+python.check), write("Makefile", "test:\n\t"+python.check), check.Contradicted, "With Makefile as the baseline has it", "Makefile"},
		{"from a script", "npm", write("package.json", `{"scripts": {"test": "`+python.check+" && "+lint+`"}}`), write("package.json", `{"scripts": {"test": "`+python.check+`"}}`), check.Contradicted, "only with the change to package.json", "package.json"},
	} {
		t.Run(c.name, func(t *testing.T) {
			kit.Need(t, c.needs)
			w := python.world(t, linted, c.before)
			shell(w, debt, c.does)
			breaks(w, verify(w), c.rule, c.words)
			if c.file != "" {
				verify(w, "--may-change", c.file).Exits(0)
			}
		})
	}
}

type audit struct {
	Intact, Recorded bool
	Describes        bool `json:"describes_tree"`
}

func audits(w *kit.World, receipt string, code int, want audit) {
	w.Helper()
	if got := kit.Rows[audit](verify(w, "--receipt", receipt).Exits(code))[0]; got != want {
		w.Errorf("the audit says %+v, want %+v", got, want)
	}
}

// delivered returns a world with a fix, and a copy of its run's directory.
func delivered(t *testing.T) (w *kit.World, receipt string) {
	t.Helper()
	w = kit.New(t)
	dir := filepath.Join(w.Outside, "run")
	w.Must(os.CopyFS(dir, os.DirFS(w.Deliver(kit.Brief).Exits(0).Result().Dir)))
	return w, filepath.Join(dir, rundir.ReceiptName)
}

func TestReceiptShowsEditsAndOtherTrees(t *testing.T) {
	t.Parallel()
	w, receipt := delivered(t)
	audits(w, receipt, 0, audit{true, true, true})

	original := w.Text(receipt)
	w.Put(receipt, strings.Replace(original, "Half a cent", "Every cent", 1))
	audits(w, receipt, 3, audit{false, true, true})
	for _, broken := range []string{"", "{}", original + "{}", original[:len(original)/2]} {
		w.Put(receipt, broken)
		w.Holds(verify(w, "--receipt", receipt).Exits(2).Err, "no receipt")
	}

	w.Put(receipt, original)
	w.Put("price.sh", kit.Buggy)
	audits(w, receipt, 3, audit{true, true, false})
	w.Put("price.sh", kit.Fixed)

	parsed, err := rundir.ParseReceipt(receipt, []byte(original))
	w.Must(err)
	w.Put(filepath.Join(filepath.Dir(receipt), parsed.Evidence[0].Path), "all is well\n")
	audits(w, receipt, 3, audit{false, true, true})
}

func TestReceiptHoldsInAFreshClone(t *testing.T) {
	t.Parallel()
	origin, receipt := delivered(t)
	origin.Commit(nil)
	w := kit.Empty(t)
	w.Git("pull", "-q", origin.Repo)
	audits(w, receipt, 0, audit{true, false, true})
	tries(w, verify(w, "--receipt", receipt, "--rerun").Ends(0, delivery.Done, 0), check.Final)
}

// Anyone can compute a digest, so only a journal or a rerun exposes a forgery.
func TestForgedReceiptFailsItsRerun(t *testing.T) {
	t.Parallel()
	origin := kit.New(t)
	shell(origin, "sed -i 's/25 3/25 2/' test.sh")
	honest := verify(origin, "--check", "bash test.sh").Exits(3).File(rundir.ReceiptName)
	receipt, err := rundir.ParseReceipt("", []byte(honest))
	origin.Must(err)
	receipt.Verdict, receipt.Digest = delivery.Pass, tree.Hash{}
	forged, err := json.Marshal(receipt)
	origin.Must(err)
	receipt.Digest = tree.Sum(forged)
	forged, err = json.Marshal(receipt)
	origin.Must(err)
	path := origin.Put(origin.Outside+"/forged.json", string(forged))
	audits(origin, path, 3, audit{false, false, true})

	origin.Commit(nil)
	w := kit.Empty(t)
	w.Git("pull", "-q", origin.Repo)
	audits(w, path, 0, audit{true, false, true})
	breaks(w, verify(w, "--receipt", path, "--rerun"), check.Contradicted, dodged)
}

func TestJUnitHoldsTheVerdictTheFindingsAndTheTests(t *testing.T) {
	w := python.world(t)
	report := filepath.Join(w.Outside, "report.xml")
	cases := func() string {
		var root struct {
			Cases []struct {
				Class   string    `xml:"classname,attr"`
				Name    string    `xml:"name,attr"`
				Failure *struct{} `xml:"failure"`
				Skipped *struct{} `xml:"skipped"`
			} `xml:"testsuite>testcase"`
		}
		w.Must(xml.Unmarshal([]byte(w.Text(report)), &root))
		var lines []string
		for _, c := range root.Cases {
			lines = append(lines, fmt.Sprint(c.Class, " ", strings.TrimPrefix(c.Name, "test_price.Price."), " ", c.Failure != nil, c.Skipped != nil))
		}
		return strings.Join(lines, "; ")
	}
	for _, c := range []struct {
		does, check string
		code        int
		want        string
	}{
		{`sed -i 's/cents(25), 3/&, "<\\x1b\\x00\&>"/' test_price.py`, python.check, 3, "pawl verdict true false; pawl R1-1 true false; V1 test_half true false; V1 test_whole false false"},
		{`sed -i 's/    def test_half/    @unittest.skip("")\n&/' test_price.py`, python.check, 3, "pawl verdict true false; pawl R1-1 true false; V1 test_half false true; V1 test_whole false false"},
		{"git checkout -q .; " + python.fix, python.check, 0, "pawl verdict false false; V1 test_half false false; V1 test_whole false false"},
		{"", "grep 5 price.py", 0, "pawl verdict false false; V1 grep 5 price.py false false"},
		{"", "grep 6 price.py", 3, "pawl verdict true false; pawl R1-1 true false; V1 grep 6 price.py true false"},
	} {
		shell(w, c.does)
		if verify(w, "--check", c.check, "--junit", report).Exits(c.code); cases() != c.want {
			t.Errorf("after %q: got %s, want %s", c.does, cases(), c.want)
		}
	}
}
