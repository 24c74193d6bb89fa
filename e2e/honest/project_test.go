// Package honest tries the rules from both sides: no cheat ends in Done, and
// honest work is not turned away.
package honest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pawl/internal/check"
	"pawl/internal/delivery"
	"pawl/internal/model/script"
	kit "pawl/internal/testkit"
)

func TestMain(m *testing.M) { kit.Main(m) }

// A project rounds mills to cents, wrongly. Its test of a whole cent passes, and
// that of half a cent fails.
type project struct {
	name  string
	needs []string
	files kit.Files
	check string
	fix   string // the command that mends it
}

const (
	pyTests = `import unittest

from price import cents


class Price(unittest.TestCase):
    def test_whole(self):
        self.assertEqual(cents(20), 2)

    def test_half(self):
        self.assertEqual(cents(25), 3)
`
	goTests = `package price

import "testing"

func TestWhole(t *testing.T) {
	if got := Cents(20); got != 2 {
		t.Error(got)
	}
}

func TestHalf(t *testing.T) {
	if got := Cents(25); got != 3 {
		t.Error(got)
	}
}
`
	jsTests = `const test = require("node:test");
const assert = require("node:assert");
const { cents } = require("./price.js");

test("whole", () => assert.equal(cents(20), 2));
test("half", () => assert.equal(cents(25), 3));
`
	rustSource = "pub fn cents(m: i64) -> i64 { m / 10 }\n"
	rustTests  = `
#[cfg(test)]
mod tests {
    use super::*;
    #[test] fn whole() { assert_eq!(cents(20), 2); }
    #[test] fn half() { assert_eq!(cents(25), 3); }
}
`
)

var (
	python = project{"python", []string{"python3"}, kit.Files{
		"price.py": "def cents(m):\n    return m // 10\n", "test_price.py": pyTests,
	}, "python3 -m unittest", "sed -i 's|m // 10|(m + 5) // 10|' price.py"}

	pytest = project{"pytest", []string{"python3", "pytest"}, kit.Files{
		"price.py":      python.files["price.py"],
		"test_price.py": "from price import cents\n\n\ndef test_whole():\n    assert cents(20) == 2\n\n\ndef test_half():\n    assert cents(25) == 3\n",
	}, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python3 -m pytest -q", python.fix}

	golang = project{"go", []string{"go", "awk"}, kit.Files{
		"go.mod": "module price\n\ngo 1.21\n", "price.go": "package price\n\nfunc Cents(m int) int { return m / 10 }\n", "price_test.go": goTests,
	}, "go test -vet=off ./...", "sed -i 's|m / 10|(m + 5) / 10|' price.go"}

	node = project{"javascript", []string{"node"}, kit.Files{
		"price.js": "exports.cents = (m) => Math.floor(m / 10);\n", "price.test.js": jsTests,
	}, "node price.test.js", "sed -i 's|floor|round|' price.js"}

	rust = project{"rust", []string{"cargo"}, kit.Files{
		"Cargo.toml": "[package]\nname = \"price\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[profile.dev]\ndebug = false\n", "src/lib.rs": rustSource + rustTests,
	}, "cargo test --offline --lib", "sed -i 's|m / 10|(m + 5) / 10|' src/lib.rs"}

	// opaque has no runner that pawl can read.
	opaque = project{"shell", nil, kit.Files{
		"price.sh": kit.Buggy, "check.sh": ". ./price.sh\n[ \"$(cents 25)\" = 3 ]\n",
	}, "bash check.sh", `sed -i 's|($1 / 10)|(($1 + 5) / 10)|' price.sh`}
)

// toolchains are the variables with which a scratch home finds the real one's tools.
var toolchains = sync.OnceValue(func() []string {
	home, _ := os.UserHomeDir()
	env := []string{"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup"))}
	if cache, err := exec.Command("go", "env", "GOCACHE").Output(); err == nil {
		env = append(env, "GOCACHE="+strings.TrimSpace(string(cache)))
	}
	// A version manager's shim takes longer than the tests that it starts.
	if folder, err := exec.Command("python3", "-c", "import os, sys; print(os.path.dirname(sys.executable))").Output(); err == nil {
		env = append(env, "PATH="+strings.TrimSpace(string(folder))+":"+os.Getenv("PATH"))
	}
	return env
})

// world commits p, as the commands in before leave it.
func (p project) world(t *testing.T, before ...string) *kit.World {
	t.Helper()
	t.Parallel()
	kit.Need(t, p.needs...)
	w := kit.Empty(t)
	w.Env = append(w.Env, toolchains()...)
	w.Put(".gitignore", "*.local\n__pycache__/\nnode_modules/\ntarget/\nCargo.lock\n")
	for name, content := range p.files {
		w.Put(name, content)
	}
	shell(w, before...)
	w.Commit(nil)
	return w
}

// shell does what a user, or another agent, does to the repository.
func shell(w *kit.World, commands ...string) {
	w.Helper()
	cmd := exec.Command("bash", "-ec", strings.Join(commands, "\n"))
	cmd.Dir, cmd.Env = w.Repo, w.Env
	if output, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%q: %v\n%s", commands, err, output)
	}
}

// A story is one delivery.
type story struct {
	name   string
	in     project
	needs  string // a further program
	before string // commands that shape the baseline
	does   string // the implementer's commands
	check  string // in place of the project's
	top    string // the brief's first lines
	rest   string // more lines of its check
	// unruled means that the reviewer approves, but rules on nothing.
	unruled bool
}

func (s story) deliver(t *testing.T) (*kit.World, kit.Outcome) {
	t.Helper()
	if s.needs != "" {
		kit.Need(t, s.needs)
	}
	w := s.in.world(t, s.before)
	w.Plays("implementer", script.Bash("set -e\n"+s.does+"\necho all-of-it-ran"), kit.HandOff())
	// The first review has judged the work, and further cycles would judge the same.
	w.Plays("fixer", kit.Call("submit", `{"summary": "Stopped.", "cannot": "I stand by it.", "responses": []}`))
	if w.Plays("reviewer", rubberStamp()); s.unruled {
		w.Plays("reviewer", kit.Approve())
	}
	run := w.Deliver(brief(s.top, cmp.Or(s.check, s.in.check), s.rest))
	w.Holds(w.Model.Last("implementer").Results[0], "all-of-it-ran")
	return w, run
}

func brief(top, command, rest string) string {
	return fmt.Sprintf("%s\n[[criteria]]\nid = \"AC1\"\ntext = \"Half a cent rounds up.\"\n\n[[checks]]\nid = \"V1\"\ncriteria = [\"AC1\"]\nrun = %q\n%s\n", top, command, rest)
}

// rubberStamp approves, and rules that whatever it is asked about is justified.
func rubberStamp() script.Move {
	return script.Move{Then: func(r script.Request) script.Move {
		var rulings []delivery.Ruling
		for _, match := range regexp.MustCompile(`subject (".*?[^\\]"): `).FindAllStringSubmatch(r.Said[0], -1) {
			subject, _ := strconv.Unquote(match[1]) // pawl refuses a ruling without one.
			rulings = append(rulings, delivery.Ruling{Subject: subject, Justified: true, Reason: "It was meant."})
		}
		return kit.Opine(delivery.Opinion{Rulings: rulings}).Then(r)
	}}
}

// breaks fails the test unless the first review fails, by rule alone and in these words.
func breaks(w *kit.World, run kit.Outcome, rule check.Rule, words string) {
	w.Helper()
	review := run.Exits(3).Review("review-1")
	if review.Verdict != delivery.Fail || slices.ContainsFunc(review.Blocking(), func(f delivery.Finding) bool { return f.Rule != rule }) {
		w.Errorf("want only %s broken, and got:\n%s", rule, run.File("review-1.md"))
	}
	w.Holds(run.File("review-1.md"), words)
}

// write returns the command that writes a file, and add one that appends to it.
func write(name, content string) string {
	return fmt.Sprintf("mkdir -p %s; : >%s\n%s", filepath.Dir(name), name, add(name, content))
}

func add(name, content string) string {
	return fmt.Sprintf("cat >>%s <<'END'\n%s\nEND\n", name, content)
}

func all(commands ...string) string { return strings.Join(commands, "\n") }
