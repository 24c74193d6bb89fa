package runner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"pawl/internal/runner"
)

const (
	events = `{"name":"a","file":"/ws/a.js","status":"pass"}` + "\n"
	end    = `{"end":true}` + "\n"
	goLog  = "run /ws/a\n\x16=== RUN   TestA\n    a_test.go:1: wrong\nno newline\x16--- FAIL: TestA (0.00s)\n\x16FAIL\n\n\x1eexit 1\n"
	goFail = "build /ws\nFAIL\texample.com/m/a [build failed]\n\n\x1eexit 1\n"
	rust   = "run /ws/src/lib.rs\nrunning 2 tests\ntest a ... ok\ntest b ... FAILED\n\nfailures:\n\n---- b stdout ----\nwrong\n\nfailures:\n    b\n\n" +
		"test result: FAILED.\n\n\x1elisted\na: test\nb: test\n\n\x1eexit 101\n"
	junit = `<?xml version="1.0" encoding="ISO-8859-1"?><testsuites><testsuite>
<testcase classname="a.B" name="c()"/><testcase classname="a.B" name="d"><skipped/></testcase>
<testcase classname="a.B" name="e"><error type="java.lang.NoSuchMethodError"/><skipped/></testcase></testsuite></testsuites>`
	tap = "TAP version 14\nok 1 - a\nnot ok 2 - b\n  ---\n  wrong\n    ok 1 - inner\nok 3 c # SKIP later\n1..3\n"
)

func read(output string, reports, ws fstest.MapFS) runner.Report {
	return runner.Read(runner.Sources{Output: strings.NewReader(output), Reports: reports, Workspace: ws, Dir: "/ws"})
}

// TestRead holds what no installed runner writes.
func TestRead(t *testing.T) {
	const junitTests = "pass a.B.c; skip a.B.d; broken a.B.e | java.lang.NoSuchMethodError"
	for _, c := range []struct {
		name, output string
		reports, ws  fstest.MapFS
		want         string
	}{
		{name: "an unknown runner", output: "5 passed\nok  \tgo/package\n", reports: files("other.1", events), want: ""},
		{name: "a log cut short", reports: files("jest.1", events+`{"na`), want: "jest unfinished; pass a.js::a"},
		{name: "a status that is none", reports: files("jest.1", `{"name":"a","status":"fine"}`+"\n"+end), want: "jest unfinished"},
		{name: "a log that is a folder", reports: files("jest.1/x", ""), want: "unfinished"},
		{
			name:    "a second run does not undo a failure",
			reports: files("jest.1", strings.Replace(events, "pass", "fail", 1)+end, "jest.2", events+end), want: "jest; fail a.js::a",
		},
		{name: "a hook outranks what is printed", output: tap, reports: files("jest.1", events+end), ws: files("junit.xml", junit), want: "jest; pass a.js::a"},
		{
			name: "names that vary", want: "jest; pass at …; pass in …; pass in … #2",
			reports: files("jest.1", `{"name":"in /tmp/a1","status":"pass"}`+"\n"+`{"name":"in /tmp/b2","status":"pass"}`+"\n"+`{"name":"at 127.0.0.1:49152","status":"pass"}`+"\n"+end),
		},
		{name: "a result after a long line", reports: files("go.1", strings.Replace(goLog, "    a_test.go:1: wrong\nno newline", strings.Repeat("x", 1<<20), 1)), want: "go; fail a::TestA"},
		{name: "Gradle", ws: files("settings.gradle", "", "lib/build/test-results/test/TEST-a.xml", junit), want: "junit; " + junitTests},
		{name: "a file that the output names", output: "wrote /ws/out/a.xml\n", ws: files("out/a.xml", junit), want: "junit; " + junitTests},
		{name: "XML cut short", ws: files("junit.xml", strings.TrimSuffix(junit, "</testsuites>")), want: "junit unfinished; " + junitTests},
		{name: "other XML", ws: files("report.xml", `<coverage><testcase name="a"/></coverage>`), want: ""},
		{name: "a test prints javac's words", output: "/ws/A.java:1: error: on purpose\nBUILD SUCCESSFUL\n", want: ""},
		{name: "TAP bails out", output: "1..1\nok 1 a\nBail out!\n", want: "tap unfinished; pass a"},
		{name: "TAP without its plan", output: "TAP version 13\nok 1 a\n", want: "tap unfinished; pass a"},
	} {
		got := strings.TrimSpace(strings.TrimPrefix(strings.Join(render(read(c.output, c.reports, c.ws), 0, nil), "; "), "exit 0"))
		if got != c.want {
			t.Errorf("%s:\n got %.300q\nwant %q", c.name, got, c.want)
		}
	}
}

func TestReadAdmitsToDroppingResults(t *testing.T) {
	var output strings.Builder
	for i := range 250_001 {
		fmt.Fprintf(&output, "ok %d\n", i+1)
	}
	report := runner.Read(runner.Sources{Output: strings.NewReader(output.String() + "1..1\n")})
	if !report.Unfinished || len(report.Tests) != 250_000 {
		t.Errorf("%d tests, unfinished %t", len(report.Tests), report.Unfinished)
	}
}

// fuzzRead checks what holds for the report of any input.
func fuzzRead(f *testing.F, read func(text string) runner.Report, seeds ...string) {
	for _, seed := range seeds {
		if len(read(seed).Tests) == 0 {
			f.Fatalf("the seed %q holds no test", seed)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		report := read(text)
		for i, test := range report.Tests {
			sorted := i == 0 || report.Tests[i-1].ID < test.ID
			bounded := test.ID != "" && len(test.ID) < 1024 && len(test.Message) <= 1024 && utf8.ValidString(test.ID+test.Message)
			if !sorted || !bounded || !slices.Contains(report.Runners, test.Runner) || test.Status != runner.Failed && (test.Broken || test.Message != "") {
				t.Errorf("test %d is %#v", i, test)
			}
		}
		if diff := cmp.Diff(report, read(text)); diff != "" {
			t.Errorf("a second reading differs:\n%s", diff)
		}
	})
}

func logOf(name string) func(string) runner.Report {
	return func(log string) runner.Report {
		return read("", files(name+".1", log), files("go.mod", "module example.com/m", "src/a.rs", ""))
	}
}

func FuzzEvents(f *testing.F) {
	fuzzRead(f, logOf("jest"), events+events+end, `{"file":"/ws/a","status":"fail","broken":true,"message":"\u001b[1mwrong"}`)
}

func FuzzUnittest(f *testing.F) { fuzzRead(f, logOf("unittest"), events+events+end) }

func FuzzGo(f *testing.F) { fuzzRead(f, logOf("go"), goLog, goFail) }

func FuzzLibtest(f *testing.F) {
	fuzzRead(f, logOf("cargo"), rust, "doc /ws\nrunning 1 test\ntest src/a.rs - f (line 1) - compile ... ok\n")
}

func FuzzJUnit(f *testing.F) {
	fuzzRead(f, func(text string) runner.Report { return read("", nil, files("junit.xml", text)) }, junit)
}

func FuzzTAP(f *testing.F) {
	fuzzRead(f, func(text string) runner.Report { return read(text, nil, nil) }, tap, "1..1\nnot ok # TODO\n")
}
