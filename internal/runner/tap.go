package runner

import (
	"cmp"
	"strconv"
	"strings"
)

var (
	tapPlan   = lazy(`^1\.\.(\d{1,9})\s*(#.*)?$`)
	tapResult = lazy(`^(not )?ok(?: +(\d+))?(?: +(?:- +)?(.*?))??(?: +# *(?i:(skip|todo)|time=).*)?$`)
)

// A tap follows the Test Anything Protocol in a command's output. Subtests,
// which are indented, count towards their test.
type tap struct {
	tests   []Test
	planned int
	open    int  // streams that gave a version and no plan yet
	spoken  bool // there was a version or a plan: a line that starts with "ok" is not enough
	bailed  bool
	failing bool // the latest lines were a failure and its diagnostics
}

func (t *tap) read(line string) {
	last, failing := len(t.tests)-1, t.failing
	t.failing = false
	switch {
	case strings.HasPrefix(line, "TAP version "):
		t.spoken, t.open = true, t.open+1
	case strings.HasPrefix(line, "Bail out!"):
		t.bailed = true
	case tapPlan.matches(line):
		n, _ := strconv.Atoi(tapPlan.groups(line)[1]) // It is a few digits.
		t.spoken, t.planned, t.open = true, t.planned+n, max(t.open-1, 0)
	case hasAny(line, strings.HasPrefix, "ok", "not ok") && !strings.Contains(line, "\t"): // Go's summary has a tab.
		if m := tapResult.groups(line); m != nil && len(t.tests) <= maxTests {
			t.tests = append(t.tests, Test{ID: shorten(cmp.Or(m[3], m[2], "ok")), Status: tapStatus(m[1] == "", strings.ToLower(m[4]))})
			t.failing = m[1] != "" && last < maxMessages/maxMessage
		}
	case failing && hasAny(line, strings.HasPrefix, "  ", "# "):
		t.tests[last].Message, t.failing = extend(t.tests[last].Message, line[2:]), true
	case line == "":
		t.failing = failing
	}
}

func tapStatus(ok bool, directive string) Status {
	switch {
	case directive == "todo":
		return ExpectedFailure
	case !ok:
		return Failed
	case directive == "skip":
		return Skipped
	}
	return Passed
}

func (r *reader) addTAP(t tap) {
	if !t.spoken {
		return
	}
	r.begin(facts().runner("tap"))
	for _, test := range t.tests {
		r.add(test)
	}
	r.end(!t.bailed && t.open == 0 && len(t.tests) >= t.planned)
}
