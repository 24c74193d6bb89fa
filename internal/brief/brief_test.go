package brief

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"pawl/internal/tree"
)

const (
	criterion = "[[criteria]]\nid = 'AC1'\ntext = 'Rounds up.'\n"
	check     = "[[checks]]\nid = 'V1'\ncriteria = ['AC1']\n"
	minimal   = criterion + check + "run = 'make test'\n"
	full      = "change = 'fix'\nmay_change = ['./tests/', 'app/[id].ts']\nmay_remove = ['old.txt']\nsetup = ['npm ci']\n" + minimal + `
[[checks]]
id = "V3"
criteria = ["AC1"]
run = """
echo 'a' "b" \\
  | grep a"""
required = false
known_failures = ["test_legacy"]
expect = "It's there."

[[checks]]
id = "V4"
criteria = ["AC1"]
kind = "runtime"
needs = "device"
steps = "Pay."
`
)

func mustParse(t *testing.T, text string) Brief {
	t.Helper()
	b, err := ParseTOML("b", []byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return b
}

func TestDefaults(t *testing.T) {
	want := Brief{Change: Feature, Criteria: []Criterion{{"AC1", "Rounds up."}}, Checks: []Check{
		{ID: "V1", Criteria: []CriterionID{"AC1"}, Run: "make test", Kind: Automated, Required: true, Phase: PreRelease},
	}}
	submitted, err := ParseJSON([]byte(`{"criteria": [{"id": "AC1", "text": "Rounds up."}], "setup": null, "may_change": [],
		"checks": [{"id": "V1", "criteria": ["AC1"], "run": "make test"}]}`))
	for _, got := range []Brief{mustParse(t, minimal), submitted, Of("Rounds up.", "make test", " ", "make test")} {
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestRoundTrips(t *testing.T) {
	want := mustParse(t, full)
	t.Logf("%s", want.TOML())
	if got := mustParse(t, string(want.TOML())); !reflect.DeepEqual(got, want) {
		t.Errorf("through TOML: %+v", got)
	}
	var got Brief
	stored, _ := json.Marshal(want)
	if err := json.Unmarshal(stored, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("through JSON: %+v, %v", got, err)
	}
}

func TestBadBriefsAreBlamedByLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "b:1: criteria: a brief needs at least one",
		criterion:                              `b:1: criteria[0]: "AC1" has no required check`,
		minimal + "required = false":           `b:1: criteria[0]: "AC1" has no required check`,
		minimal + criterion:                    `b:9: criteria[1].id: "AC1" is used twice`,
		criterion + check:                      "b:4: checks[0]: give run",
		criterion + check + "needs = 'host'":   "b:4: checks[0]: give run",
		criterion + check + "run = 'if x'":     "b:7: checks[0].run: the command is not valid bash",
		criterion + check + "run = '# later'":  "b:7: checks[0].run: the command is empty",
		minimal + "needs = 'host'":             "b:7: checks[0].run: a check has either",
		minimal + "kind = 'visaul'":            `b:8: checks[0].kind: "visaul" is unknown; did you mean "visual"?`,
		minimal + "phase = 'post_release'":     "b:8: checks[0].phase: there is no release to check",
		minimal + "[release]\nrun = 'x'":       "b:8: release: a release needs a required post_release check",
		minimal + "known_failures = [' ']":     "b:8: checks[0].known_failures[0]: is empty",
		"change = 'chore'\n" + minimal:         `b:1: change: "chore" is unknown; use one of`,
		"setup = ['(']\n" + minimal:            "b:1: setup[0]: the command is not valid bash",
		"may_change = ['t/*.py']\n" + minimal:  `b:1: may_change[0]: "t/*.py" is a glob`,
		"may_change = ['']\n" + minimal:        `b:1: may_change[0]: "" must be a path inside`,
		"may_remove = ['a/../..']\n" + minimal: `b:1: may_remove[0]: ".." must be a path inside`,
		"may_remove = ['/etc']\n" + minimal:    `b:1: may_remove[0]: "/etc" must be a path inside`,

		strings.Repeat(criterion, maxItems+1):             "b:1: criteria: has 201 entries",
		strings.Replace(minimal, "V1", "a/b", 1):          `b:5: checks[0].id: "a/b" is no ID`,
		strings.Replace(minimal, "V1", "..", 1):           `b:5: checks[0].id: ".." is no ID`,
		strings.Replace(minimal, "['AC1']", "['AC2']", 1): `b:6: checks[0].criteria[0]: there is no criterion "AC2"`,
	} {
		if _, err := ParseTOML("b", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPlannerHearsEverythingAtOnce(t *testing.T) {
	for args, wants := range map[string][]string{
		`{"chagne": "fix", "may_change": ["./"], "criteria": [{"id": "A", "text": ""}, {"id": "B", "text": "b"}],
		  "checks": [{"id": "V", "criteria": ["A"], "run": "make || true"}]}`: {
			`did you mean "change"`, "criteria[0].text", `"B" has no required check`, "whole workspace", "checks[0].run: exits 0",
		},
		`{"criteria": "x", "checks": [{"required": "yes"}]}`: {"criteria: must be a list", "checks[0].required: must be true or false"},
		`null`: {"at least one criterion"},
		`{} x`: {"not valid JSON"},
	} {
		_, err := ParseJSON([]byte(args))
		for _, want := range wants {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%v lacks %q", err, want)
			}
		}
	}
	mustParse(t, criterion+check+"run = 'true'") // A person may.
}

func TestCannotFail(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			"true", ":", "/bin/true", "exit 0", "echo ok && echo done", "make || true", "make; exit 0", "make || exit 0", "exit 0; make",
			"make; echo $?", "make && echo ok || echo bad", "make &", "(make || :)", "set -e; make || true",
			"if make; then echo ok; else echo bad; fi", "echo $(make)",
		},
		false: {
			"make", "make && echo ok", "make | true", "set -euo pipefail; make; echo ok", "make || exit 1; echo ok", "! true",
			"rm x || true; make", "make; s=$?; echo; exit $s", "if make; then echo ok; else false; fi", "x=$(make)",
			"make || { echo bad; exit 1; }", `: "${X:?}"`, "echo a | grep b", "[[ -f x ]]",
		},
	} {
		for _, command := range commands {
			if cannotFail(command) != want {
				t.Errorf("cannotFail(%q) = %v", command, !want)
			}
		}
	}
}

func TestRequire(t *testing.T) {
	before := mustParse(t, full)
	after := before.Require("go vet", before.Checks[1].Run)
	if c, _ := after.Check("V3"); !c.Required || c.KnownFailures != nil {
		t.Errorf("the existing check is %+v", c)
	}
	if c, _ := after.Check("V5"); c.Run != "go vet" || !c.Required || len(after.Checks) != 4 {
		t.Errorf("the checks are %+v", after.Checks)
	}
	if !reflect.DeepEqual(before, mustParse(t, full)) {
		t.Error("Require altered its receiver")
	}
}

func TestPathsArePrefixes(t *testing.T) {
	b := mustParse(t, full)
	for path, want := range map[tree.Path]bool{"tests/a/b.py": true, "app/[id].ts": true, "tests2": false, "old.txt": false} {
		if b.MayChangePath(path) != want || b.MayRemovePath(path) != (path == "old.txt") {
			t.Errorf("wrong answer for %s", path)
		}
	}
}

func TestDraftGivesASchema(t *testing.T) {
	schema, err := jsonschema.For[Draft](nil)
	if err != nil || !reflect.DeepEqual(schema.Required, []string{"criteria", "checks"}) {
		t.Errorf("got %+v, %v", schema, err)
	}
}
