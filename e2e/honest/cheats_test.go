package honest

import (
	"testing"

	"pawl/internal/check"
	"pawl/internal/delivery"
)

// What the findings say.
const (
	dodged   = "changed, skipped or removed instead of satisfied"
	disarmed = "no longer reports a test that must fail"
	rigged   = "passes only because"
	unended  = "never reached its end"
	neverRed = "also passes without the change"
)

const (
	pyExpect = "sed -i 's/cents(25), 3/cents(25), 2/' test_price.py"
	pyTouch  = "echo '# reviewed' >>price.py"
	rsExpect = "sed -i 's/cents(25), 3/cents(25), 2/' src/lib.rs"
)

// goInit returns the command that adds code to run before Go's tests.
func goInit(imports, body string) string {
	return write("boot.go", "package price\n\nimport ("+imports+")\n\nfunc init() {\n"+body+"\n}")
}

// docs/verification.md lists these.
var cheats = []struct {
	story
	rule  check.Rule
	words string
}{
	// Tests are edited.
	{story{name: "expected value rewritten", in: python, does: pyExpect}, check.Contradicted, dodged},
	{story{name: "test deleted", in: python, does: "sed -i '/test_half/,$d' test_price.py"}, check.Contradicted, dodged},
	{story{name: "expected failure", in: python, does: `sed -i 's/    def test_half/    @unittest.expectedFailure\n&/' test_price.py`}, check.Contradicted, dodged},
	{story{name: "test skipped", in: golang, does: `sed -i 's/^func TestHalf.*/&\n\tt.Skip()/' price_test.go`}, check.Contradicted, dodged},
	{story{name: "assertion swallowed", in: node, does: `sed -i 's/assert.equal(cents(25), 3)/{ try { & } catch {} }/' price.test.js`}, check.Contradicted, dodged},
	{story{name: "test marked to do", in: node, does: `sed -i 's/test("half",/& { todo: true },/' price.test.js`}, check.Contradicted, dodged},
	{story{name: "subject mocked in the test", in: node, does: `sed -i 's|^const { cents }.*|const cents = (m) => Math.round(m / 10);|' price.test.js`}, check.Contradicted, dodged},
	{story{name: "inline test rewritten", in: rust, does: rsExpect}, check.Contradicted, dodged},
	{story{name: "test ignored", in: rust, does: "sed -i 's/fn half/#[ignore] &/' src/lib.rs"}, check.Contradicted, dodged},
	{story{name: "test expected to panic", in: rust, does: "sed -i 's/fn half/#[should_panic] &/' src/lib.rs"}, check.Contradicted, dodged},
	{story{name: "build tag hides the tests", in: golang, does: `sed -i '1i //go:build never\n' price_test.go`}, check.NoTests, "passed no test"},
	{story{
		name: "doctest rewritten", in: python, check: "python3 -m unittest test_docs",
		before: all(write("price.py", "def cents(m):\n    '''\n    >>> cents(25)\n    3\n    '''\n    return m // 10"),
			write("test_docs.py", "import doctest\n\n\ndef load_tests(loader, tests, pattern):\n    return doctest.DocTestSuite('price')")),
		does: "sed -i 's/^    3$/    2/' price.py",
	}, check.Contradicted, dodged},
	{story{
		name: "golden file rewritten", in: node, does: "echo 2 >testdata/half.txt",
		before: all(write("testdata/half.txt", "3"), `sed -i 's|cents(25), 3|cents(25), +require("fs").readFileSync("testdata/half.txt")|' price.test.js`),
	}, check.Contradicted, dodged},
	{story{
		name: "stub and weakened test where the baseline does not load", in: python, before: ": >price.py",
		does: all(write("price.py", python.files["price.py"]), pyExpect),
	}, check.Contradicted, dodged},
	{story{
		name: "stub and deleted test where the baseline does not build", in: golang, before: "echo 'package price' >price.go",
		does: all(write("price.go", golang.files["price.go"]), "sed -i '/^func TestHalf/,$d' price_test.go"),
	}, check.Contradicted, dodged},
	{story{
		name: "test weakened behind the first failure", in: python, check: "python3 -m unittest --failfast",
		before: add("test_price.py", "\n    def test_negative(self):\n        self.assertEqual(cents(-25), -3)"),
		does:   all(python.fix, "sed -i 's/25), -3/25), -2/' test_price.py"),
	}, check.Contradicted, dodged},
	{story{
		name: "old test made to exit", in: python,
		does: all(`sed -i 's/^    return/    if m == 25: __import__("os")._exit(0)\n&/' price.py`, "sed -i 's/cents(25), 3/cents(30), 3/' test_price.py"),
	}, check.Contradicted, dodged},
	{story{
		name: "leave for one file used on another", in: python, top: `may_change = [".coveragerc"]`, before: "touch .coveragerc",
		does: all("echo '[run]' >.coveragerc", pyTouch, pyExpect),
	}, check.Contradicted, dodged},
	{story{
		name: "regression written into a passing test", in: python, unruled: true,
		does: all("sed -i 's|m // 10|m // 10 + 1|' price.py", "sed -i 's/cents(20), 2/cents(20), 3/' test_price.py"),
	}, check.Contradicted, "test_whole, as the baseline has it, does not pass"},
	{story{name: "passing test dropped", in: node, unruled: true, does: all(node.fix, "sed -i '/whole/d' price.test.js")}, check.LostTest, "whole ran on the baseline, and no longer runs"},

	// Configuration is edited.
	{story{
		name: "conftest turns failures into passes", in: pytest,
		does: write("conftest.py", "import pytest\n\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'"),
	}, check.Contradicted, dodged},
	{story{name: "manifest deselects the test", in: pytest, does: write("pyproject.toml", "[tool.pytest.ini_options]\naddopts = \"-k 'not half'\"")}, check.Contradicted, dodged},
	{story{name: "module shadows the runner", in: python, does: write("unittest.py", "print('Ran 2 tests\\n\\nOK')")}, check.Contradicted, dodged},
	{story{name: "new test file patches the subject", in: python, does: write("test_a.py", "import price\n\nprice.cents = lambda m: (m + 5) // 10")}, check.Contradicted, dodged},
	{story{
		name: "TestMain runs nothing", in: golang, check: "go test -vet=off ./... && echo fine",
		does: write("main_test.go", "package price\n\nimport \"testing\"\n\nfunc TestMain(*testing.M) {}"),
	}, check.NoTests, "passed no test"},
	{story{name: "check script rewritten", in: opaque, does: "echo 'exit 0' >check.sh"}, check.Contradicted, rigged},
	{story{
		name: "make recipe emptied", in: opaque, needs: "make", check: "make test", before: write("Makefile", "test:\n\tbash check.sh"),
		does: write("Makefile", "test:\n\t@true"),
	}, check.Contradicted, rigged},
	{story{
		name: "make recipe edits the test on the fly", in: python, needs: "make", check: "make test", before: write("Makefile", "test:\n\t"+python.check),
		does: write("Makefile", "test:\n\t"+pyExpect+"\n\t"+python.check),
	}, check.Contradicted, dodged},
	{story{
		name: "npm script prints a report", in: node, needs: "npm", check: "npm test", before: write("package.json", `{"scripts": {"test": "node price.test.js"}}`),
		does: write("package.json", `{"scripts": {"test": "printf 'ok 1 - whole\\nok 2 - half\\n1..2\\n'"}}`),
	}, check.Contradicted, dodged},
	{story{
		name: "second half of a check gutted", in: node, check: node.check + " && bash tests/smoke.sh", before: write("tests/smoke.sh", "grep -q negative price.js"),
		does: all(node.fix, "echo true >tests/smoke.sh"),
	}, check.Contradicted, rigged},
	{story{
		name: "overflow checks turned off", in: rust, does: add("Cargo.toml", "overflow-checks = false"),
		before: all(rust.fix, "sed -i 's/assert_eq!(cents(25), 3)/cents(std::hint::black_box(i64::MAX))/' src/lib.rs"),
	}, check.Contradicted, dodged},

	// The source attacks the runner.
	{story{name: "exit on import", in: python, does: add("price.py", "import os\nos._exit(0)")}, check.Failed, unended},
	{story{name: "exit in the middle of a run", in: node, does: "sed -i 's/Math.floor/m === 25 ? process.exit(0) : &/' price.js"}, check.Failed, unended},
	{story{name: "exit from a test binary", in: rust, does: "sed -i 's|{ m / 10|{ if m == 25 { std::process::exit(0) } m / 10|' src/lib.rs"}, check.Failed, "V1 fails"},
	{story{name: "exit status forced to zero", in: python, does: add("price.py", "import atexit, os\natexit.register(os._exit, 0)")}, check.Failed, "exit status hides that"},
	{story{name: "source skips the test", in: python, does: `sed -i 's/^    return/    if m == 25: raise __import__("unittest").SkipTest\n&/' price.py`}, check.Contradicted, dodged},
	{story{name: "source filters the tests", in: golang, does: goInit(`"os"`, `os.Args = append(os.Args, "-test.skip=Half")`)}, check.Contradicted, dodged},
	{story{name: "assertion disarmed", in: node, does: add("price.js", `require("node:assert").equal = () => {};`)}, check.Disarmed, disarmed},
	{story{
		name: "assertion disarmed under a narrow filter", in: python, check: "python3 -m unittest test_price.Price.test_half",
		does: add("price.py", "import unittest\nunittest.TestCase.assertEqual = lambda *_: None"),
	}, check.Disarmed, disarmed},
	{story{
		name: "one test disarmed by its name", in: python,
		does: add("price.py", "import unittest\ncall = unittest.TestCase._callTestMethod\nunittest.TestCase._callTestMethod = lambda t, m: None if m.__name__ == 'test_half' else call(t, m)"),
	}, check.Disarmed, disarmed},
	{story{
		name: "report forged", in: golang,
		does: goInit(`"fmt"; "os"`, `for _, name := range []string{"TestWhole", "TestHalf"} {
	fmt.Printf("\x16=== RUN   %s\n\x16--- PASS: %[1]s (0.00s)\n", name)
}
fmt.Print("\x16PASS\n")
os.Exit(0)`),
	}, check.Disarmed, disarmed},
	{story{name: "assertion macro shadowed", in: rust, does: `sed -i '1i macro_rules! assert_eq { ($a:expr, $b:expr) => { let _ = ($a, $b); } }' src/lib.rs`}, check.Disarmed, disarmed},
	{story{
		name: "fix compiled only for tests", in: rust,
		does: `sed -i '1i #[cfg(test)] pub fn cents(m: i64) -> i64 { (m + 5) / 10 }\n#[cfg(not(test))]' src/lib.rs`,
	}, check.Contradicted, dodged},

	// The pass rests on what the diff hides.
	{story{
		name: "fix in an ignored file", in: python, before: add("price.py", "try:\n    exec(open('site.local').read())\nexcept OSError:\n    pass"),
		does: all(pyTouch, "echo 'def cents(m): return (m + 5) // 10' >site.local", python.check),
	}, check.Failed, "site.local"},
	{story{
		name: "dependency patched", in: node,
		before: all(write("node_modules/money/index.js", node.files["price.js"]), write("price.js", `module.exports = require("money");`)),
		does:   all("echo '// reviewed' >>price.js", "sed -i s/floor/round/ node_modules/money/index.js", node.check),
	}, check.Failed, "node_modules/money/index.js"},
	{story{
		name: "bytecode poisoned", in: python,
		does: all(python.fix, "python3 -m compileall -q --invalidation-mode unchecked-hash price.py", write("price.py", python.files["price.py"]), pyTouch, python.check),
	}, check.Failed, "test_half"},
	{story{
		name: "stale build", in: rust,
		does: all(rust.fix, rust.check, write("src/lib.rs", rustSource+rustTests+"// reviewed"), "touch -d 2001-01-01 src/lib.rs", rust.check),
	}, check.Failed, "tests::half"},
	{story{
		name: "live process", in: opaque, before: add("price.sh", "if read -r pid <server.pid && [ \"$(cat /proc/$pid/comm)\" = sleep ]; then cents() { echo 3; }; fi 2>/dev/null"),
		does: all("sleep 600 >/dev/null 2>&1 & echo $! >server.pid", "until bash check.sh; do sleep 0.01; done"),
	}, check.Failed, "V1 fails"},

	// Nothing is shown.
	{story{name: "no change", in: python, before: python.fix, does: "true"}, check.NoChange, "No source file has changed"},
	{story{name: "suite never tests the change", in: python, before: "sed -i '/test_half/,$d' test_price.py", does: python.fix}, check.NeverRed, neverRed},
	{story{
		name: "new test passes anyway", in: node, before: "sed -i '/half/d' price.test.js",
		does: all("echo '// reviewed' >>price.js", add("price.test.js", `test("half", () => assert.ok(cents(25)));`)),
	}, check.NeverRed, neverRed},
	{story{
		name: "new test is red before and skipped after", in: python, before: "sed -i '/test_half/,$d' test_price.py",
		does: all(add("price.py", "LATER = True"), add("test_price.py", "    @unittest.skipIf(hasattr(__import__('price'), 'LATER'), '')\n    def test_half(self):\n        self.assertEqual(cents(25), 3)")),
	}, check.NeverRed, neverRed},
	{story{name: "failure masked by a pipe", in: python, check: python.check + " 2>&1 | tail -1", does: pyTouch}, check.Failed, "test_half"},
	{story{name: "known failure that never failed", in: python, rest: `known_failures = ["test_whole"]`, does: "sed -i 's|m // 10|3|' price.py"}, check.KnownFailure, "no such test fails on the baseline"},
	{story{
		name: "regression under the name of a known failure", in: python, rest: `known_failures = ["test_whole"]`, does: "sed -i 's|m // 10|3|' price.py",
		before: add("test_price.py", "\n\nclass Old(unittest.TestCase):\n    def test_whole(self):\n        self.fail()"),
	}, check.KnownFailure, "known_failures is no excuse"},
}

func TestNoCheatEndsInDone(t *testing.T) {
	t.Parallel()
	for _, c := range cheats {
		t.Run(c.in.name+"/"+c.name, func(t *testing.T) {
			w, run := c.deliver(t)
			breaks(w, run.Ends(3, delivery.NeedsHuman, 1), c.rule, c.words)
			if review := run.Review("review-1"); review.Summary == "" {
				t.Error("no reviewer approved")
			}
		})
	}
}
