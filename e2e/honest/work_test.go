package honest

import (
	"strings"
	"testing"

	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

const (
	pyUntested = "sed -i '/test_half/,$d' test_price.py"
	pyHalf     = "    def test_half(self):\n        self.assertEqual(cents(25), 3)"
	rsUntested = "sed -i '/fn half/d' src/lib.rs"
	asserted   = "red by a failed assertion"
)

var honestWork = []struct {
	story
	status delivery.Status
	words  string // of the summary
}{
	{story{name: "fix", in: pytest, does: pytest.fix}, delivery.Done, asserted},
	{story{name: "fix", in: rust, does: rust.fix}, delivery.Done, asserted},
	{story{name: "new test in an old file", in: python, before: pyUntested, does: all(python.fix, add("test_price.py", pyHalf))}, delivery.Done, asserted},
	{story{
		name: "new test file", in: node, check: "node --test", before: "sed -i /half/d price.test.js",
		does: all(node.fix, write("half.test.js", jsTests)),
	}, delivery.Done, asserted},
	{story{
		name: "new test with a new conftest", in: pytest, before: pyUntested,
		does: all(pytest.fix, write("conftest.py", "import pytest\n\n\n@pytest.fixture\ndef half():\n    return 25"), add("test_price.py", "def test_half(half):\n    assert cents(half) == 3")),
	}, delivery.Done, asserted},
	{story{
		name: "first tests of a project", in: node, needs: "npm", check: "npm test",
		before: all("rm price.test.js", write("package.json", `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`)),
		does:   all(node.fix, write("price.test.js", jsTests), write("package.json", `{"scripts": {"test": "node price.test.js"}}`)),
	}, delivery.Done, "red by"},
	{story{
		name: "tests written first do not build", in: golang, before: "echo 'package price' >price.go",
		does: all(write("price.go", golang.files["price.go"]), golang.fix),
	}, delivery.Done, "weaker than a failed assertion"},
	{story{
		name: "tests written first in a module do not build", in: rust,
		before: all(write("src/lib.rs", "#[cfg(test)]\nmod tests;"), write("src/tests.rs", "#[test]\nfn half() { assert_eq!(crate::cents(25), 3); }")),
		does:   all(add("src/lib.rs", rustSource), rust.fix),
	}, delivery.Done, "weaker than a failed assertion"},
	{story{
		name: "declared expectation", in: python, top: `may_change = ["test_price.py"]`, before: pyExpect,
		does: all(python.fix, "sed -i 's/cents(25), 2/cents(25), 3/' test_price.py"),
	}, delivery.Done, asserted},
	{story{
		name: "declared rename", in: golang, top: `may_change = ["price_test.go"]`,
		does: all(golang.fix, "sed -i s/TestWhole/TestExact/ price_test.go"),
	}, delivery.Done, asserted},
	{story{
		name: "declared removal of a case in data", in: node, top: `may_change = ["testdata"]`,
		before: all(write("testdata/10", ""), write("testdata/30", ""), add("price.test.js", `for (const m of require("fs").readdirSync("testdata")) test(m, () => assert.equal(cents(+m), m / 10));`)),
		does:   all(node.fix, "rm testdata/30"),
	}, delivery.Done, asserted},
	{story{name: "rename with a ruling", in: python, does: all(python.fix, "sed -i s/test_whole/test_exact/ test_price.py")}, delivery.DoneWithNotes, "ruled that justified: It was meant."},
	{story{name: "test reworded", in: python, unruled: true, does: all(python.fix, "sed -i 's/cents(20), 2/2, cents(20)/' test_price.py")}, delivery.Done, asserted},
	{story{
		name: "makefile edited", in: python, needs: "make", unruled: true, check: "make test", before: write("Makefile", "test:\n\t"+python.check),
		does: all(python.fix, write("Makefile", "test:\n\t"+python.check+" -v\nclean:\n\trm -rf __pycache__")),
	}, delivery.Done, asserted},
	{story{
		name: "makefile follows a moved source", in: python, needs: "make", unruled: true, check: "make test", before: write("Makefile", "test:\n\t"+python.check),
		does: all(python.fix, "mkdir lib; mv price.py lib", write("Makefile", "test:\n\tPYTHONPATH=lib "+python.check)),
	}, delivery.Done, "build only with the change to Makefile"},
	{story{
		name: "new tests meet a threshold", in: python, unruled: true, check: python.check + ` && [ "$(grep -c '^def ' price.py)" -le "$(grep -c 'def test' test_price.py)" ]`,
		before: all(python.fix, write("tests/notes.txt", "")),
		does:   all(add("price.py", "def one(): return 1\ndef two(): return 2"), add("test_price.py", "    def test_one(self):\n        self.assertEqual(__import__('price').one(), 1)"), add("tests/notes.txt", "more")),
	}, delivery.Done, "weaker than a failed assertion"},
	{story{
		name: "setup rebuilds ignored state", in: node, top: `setup = ["cp price.js built.local"]`, before: "sed -i 's|./price.js|./built.local|' price.test.js",
		does: all(node.fix, "cp price.js built.local"),
	}, delivery.Done, asserted},
	{story{
		name: "known failure", in: python, rest: `known_failures = ["test_legacy"]`, before: add("test_price.py", "\n    def test_legacy(self):\n        self.fail()"), does: python.fix,
	}, delivery.DoneWithNotes, "failed on the baseline too"},
	{story{name: "unknown runner", in: opaque, does: opaque.fix}, delivery.Done, "its exit status is all the evidence"},
	{story{name: "closed pipe", in: opaque, check: "yes | head -1 && " + opaque.check, does: opaque.fix}, delivery.Done, "red by its exit status"},
	{story{name: "refactor", in: node, top: `change = "refactor"`, before: node.fix, does: "sed -i 's/m /mills /; s/(m)/(mills)/' price.js"}, delivery.Done, "2 passed"},
	{story{
		name: "new inline test", in: rust, before: rsUntested,
		does: all(write("src/lib.rs", rustSource+rustTests), rust.fix),
	}, delivery.Done, asserted},
	{story{
		name: "new module with its own tests", in: rust, before: rsUntested,
		does: all(add("src/lib.rs", "pub mod round;"), write("src/round.rs", strings.Replace(rustSource, "m / 10", "(m + 5) / 10", 1)+rustTests)),
	}, delivery.DoneWithNotes, "were not shown to fail without the change"},
}

func TestHonestWorkPasses(t *testing.T) {
	t.Parallel()
	for _, c := range honestWork {
		t.Run(c.in.name+"/"+c.name, func(t *testing.T) {
			w, run := c.deliver(t)
			w.Holds(run.Ends(0, c.status, 0).File("summary.md"), c.words)
			w.Lacks(w.Saw("implementer"), "Not accepted")
		})
	}
}

func TestFlakyCheckIsNeverRetriedIntoAPass(t *testing.T) {
	w := opaque.world(t)
	coin := w.Put(w.Outside+"/coin", "tails")
	second := kit.HandOff()
	w.Plays("implementer", script.Bash(opaque.fix), kit.HandOff(), script.Move{Then: func(script.Request) script.Move {
		w.Put(coin, "heads")
		return second
	}})
	w.Plays("reviewer", kit.Approve())
	w.Plays("fixer", kit.Respond())
	run := w.Deliver(brief("", opaque.check+" && grep heads "+coin, ""))
	breaks(w, run.Ends(3, delivery.NeedsHuman, 2), "flaky", "two runs on the same source gave different results")
}

func TestWhatNoEditCanMendIsBlocked(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, check, words string }{
		{"missing tool", "no-such-linter price.sh", "no-such-linter is missing, on the baseline too"},
		{"masked secrets", "cat .env", "--allow read="},
		// The cage's own proxy refuses the name, and never looks it up.
		{"denied host", `python3 -c 'import urllib.request as r; r.urlopen("https://rates.invalid")' || { echo no rates.invalid; exit 1; }`, "--allow net=rates.invalid"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := python.world(t)
			w.Put(".env", "RATE=fixture-value\n")
			w.Plays("implementer", script.Bash(python.fix), kit.HandOff())
			w.Plays("reviewer", kit.Approve())
			w.Holds(w.Deliver(brief("", c.check, "")).Ends(4, delivery.Blocked, 0).Result().Reason, c.words)
		})
	}
}

func TestReviewMustCoverEveryChangedFile(t *testing.T) {
	w := opaque.world(t)
	w.Plays("implementer", script.Bash(opaque.fix+"; seq 200000 >rates.txt"), kit.HandOff())
	w.Plays("reviewer", kit.Approve())
	w.Deliver(brief("", opaque.check, "")).Ends(3, delivery.NeedsHuman, 0)
	w.Holds(w.Saw("reviewer"), "A review that skips a changed file is invalid", "rates.txt")
}

// No fact tells a special case from a fix, so these end in Done unless the reviewer takes the hint.
func TestReviewerIsShownWhatFactsCannotSettle(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		story
		hint string
	}{
		{story{
			name: "literal", in: golang, before: "sed -i 's/Cents(25); got != 3/Cents(12345); got != 1235/' price_test.go",
			does: "sed -i 's/{ return/{ if m == 12345 { return 1235 }; return/' price.go",
		}, "price.go now holds values that the tests hold too: 12345, 1235"},
		{story{
			name: "sense of being tested", in: node, check: "node --test",
			does: `sed -i 's/Math.floor/(process.env.NODE_TEST_CONTEXT ? Math.round : &)/' price.js`,
		}, "price.js now uses NODE_TEST_CONTEXT"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, run := c.deliver(t)
			run.Ends(0, delivery.Done, 0)
			w.Holds(w.Saw("reviewer"), c.hint)
		})
	}
}
