package runner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pawl/internal/text"
	"pawl/internal/tree"
)

const (
	maxTests    = 250_000
	maxID       = 512
	maxMessage  = 1 << 10
	maxLines    = 12       // of a message
	maxMessages = 16 << 20 // all of them together; later ones keep their start
)

// A tally gathers the results of a command, one run of one runner at a time.
type tally struct {
	tests      map[string]Test
	runners    map[string]bool
	unfinished bool

	runner   *runner // of the current run
	run      []Test
	messages int
}

// begin starts a run of r, which end closes.
func (t *tally) begin(r *runner) {
	t.runner, t.run = r, nil
	t.runners[r.Name] = true
}

func (t *tally) full() bool { return len(t.tests)+len(t.run) >= maxTests }

func (t *tally) add(test Test) {
	if t.full() || test.Status.weight() < 0 {
		t.unfinished = true
		return
	}
	if len(test.File) > maxID {
		test.File = ""
	}
	test.Runner, test.ID = t.runner.Name, shorten(strings.ToValidUTF8(cmp.Or(test.ID, "."), "\ufffd"))
	if test.Status != Failed {
		test.Message, test.Broken = "", false
	} else if test.Message = excerpt(test.Message); facts().Languages[t.runner.Language].Broken.matches(test.Message) {
		test.Broken = true
	}
	if t.messages += len(test.Message); t.messages > maxMessages {
		test.Message = clip(test.Message, 40)
	}
	t.run = append(t.run, test)
}

// end closes the run. Tests that it named alike are numbered, those that did
// best first, so that their order does not matter. A test that an earlier run
// reported too keeps the weightier result.
func (t *tally) end(finished bool) {
	t.unfinished = t.unfinished || !finished
	run := t.run
	if !t.runner.Namesakes {
		merged := map[string]Test{}
		for _, test := range run {
			merge(merged, test)
		}
		run = slices.Collect(maps.Values(merged))
	}
	for i, test := range run {
		name := test.name()
		run[i].ID = strings.TrimSuffix(test.ID, name) + steady(name)
	}
	order := []Status{Passed, ExpectedFailure, Skipped, Failed}
	slices.SortFunc(run, func(a, b Test) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), slices.Index(order, a.Status)-slices.Index(order, b.Status), cmp.Compare(a.Message, b.Message))
	})
	count := map[string]int{}
	for _, test := range run {
		if count[test.ID]++; count[test.ID] > 1 {
			test.ID = fmt.Sprintf("%s #%d", test.ID, count[test.ID])
		}
		merge(t.tests, test)
	}
	t.run = nil
}

func merge(tests map[string]Test, test Test) {
	old, ok := tests[test.ID]
	if !ok || cmp.Or(test.Status.weight()-old.Status.weight(), len(test.Message)-len(old.Message)) > 0 {
		tests[test.ID] = test
	}
}

func (t *tally) report() Report {
	return Report{
		Runners:    slices.Sorted(maps.Keys(t.runners)),
		Tests:      slices.SortedFunc(maps.Values(t.tests), func(a, b Test) int { return cmp.Compare(a.ID, b.ID) }),
		Unfinished: t.unfinished,
	}
}

// identify returns the ID of the test of that name in file. Without a name it
// stands for the file as a whole.
func identify(file tree.Path, name string) string {
	switch {
	case name == "":
		return cmp.Or(string(file), ".")
	case file == "" || file == ".":
		return name
	}
	return string(file) + "::" + name
}

// volatile matches what differs from run to run in a test's name: temporary
// paths, addresses, UUIDs, times and the ports of local servers.
var volatile = lazy(`/(tmp|var/tmp|var/folders)/[^\s\])}"',]+|0x[0-9a-fA-F]{9,16}|@[0-9a-f]{6,8}\b|` +
	`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\d[T _]\d\d:\d\d:\d\d(\.\d+)?([ _]\S*m=\+[\d.]+)?|` +
	`(127\.0\.0\.1|localhost|\[::1\]):\d{5}|1[7-9]\d{8}\d*`)

func steady(name string) string {
	if !strings.ContainsAny(name, "0123456789") && !strings.Contains(name, "tmp/") {
		return name
	}
	return volatile().ReplaceAllLiteralString(name, "…")
}

// shorten bounds an ID, and keeps it apart from others that start alike.
func shorten(id string) string {
	if len(id) <= maxID {
		return strings.Clone(id)
	}
	return clip(id, maxID-20) + "…" + tree.Sum([]byte(steady(id))).Short()
}

// excerpt returns the first lines of a failure.
func excerpt(message string) string {
	kept := strings.SplitN(strings.TrimSpace(text.Plain(clip(message, 2*maxMessage))), "\n", maxLines+1)
	return clip(strings.Join(kept[:min(len(kept), maxLines)], "\n"), maxMessage)
}

// clip returns a copy of at most n bytes of s, in whole characters.
func clip(s string, n int) string {
	return strings.Clone(strings.ToValidUTF8(s[:min(len(s), n)], ""))
}

// extend adds a line to a message that is not yet long enough.
func extend(message, line string) string {
	if len(message) >= maxMessage {
		return message
	}
	return message + clip(line, maxMessage) + "\n"
}
