package runner

import (
	"iter"
	"path"
	"strings"

	"pawl/internal/text"
	"pawl/internal/tree"
)

var (
	libtestStart   = lazy(`^running \d+ tests?$`)
	libtestResult  = lazy(`test (\S+|\S+ - .*?\(line \d+\))(?: - (?:should panic|compile(?: fail)?))? +\.\.\. (ok|FAILED|ignored)?`)
	libtestListed  = lazy(`^(.+): (?:test|benchmark|bench)$`)
	libtestSection = lazy(`^---- (.+) stdout ----$`)
	doctestName    = lazy(`^(.+?) - (.*?) ?\(line \d+\)`)
	threadNumber   = lazy(`^(thread '.*?') \(\d+\)`)
)

// A libtest follows the output of Rust's test harness.
type libtest struct {
	printed  map[string]Status // a result is empty where a test's own output hid it
	listed   map[string]Status // by the harness itself, and so without nested runs
	failures map[string]bool
	messages map[string]string

	section        string   // the test whose output is being shown
	summary        []string // the names under the latest "failures:"
	started, ended bool
}

// readLibtest reads the log of a crate that did not compile, of a test binary,
// or of a crate's doctests.
func (r *reader) readLibtest(log iter.Seq[string]) (finished bool) {
	var frame shellLog
	l := libtest{printed: map[string]Status{}, listed: map[string]Status{}, failures: map[string]bool{}, messages: map[string]string{}}
	for line := range frame.output(log) {
		if len(l.printed)+len(l.listed)+len(l.failures)+len(l.summary) > 3*maxTests {
			return false
		}
		l.read(frame.note, text.Plain(line[:min(len(line), 2*maxID)]))
	}
	root := r.relative(frame.path)
	results := l.results()
	failed := false
	modules := map[string]tree.Path{}
	for name, status := range results {
		test := Test{Status: status, Message: l.messages[name]}
		if m := doctestName.groups(name); m != nil {
			test.File = r.relative(path.Join(frame.path, m[1]))
			test.ID = identify(test.File, strings.TrimSpace(m[2]+"(doctest)"))
			test.Broken = strings.HasPrefix(test.Message, "error")
		} else {
			module := name[:max(strings.LastIndex(name, "::"), 0)]
			if _, ok := modules[module]; !ok {
				modules[module] = r.rustModule(root, module)
			}
			test.File, test.ID = modules[module], identify(root, name)
		}
		failed = failed || status == Failed
		r.add(test)
	}
	switch whole := (Test{ID: identify(root, ""), Status: Failed, File: root, Broken: frame.kind != "run"}); {
	case frame.exit != 0 && !failed:
		r.add(whole)
	case frame.exited && frame.kind == "run" && !l.started: // It has a main of its own.
		whole.Status = Passed
		r.add(whole)
	}
	return frame.exited && l.started == l.ended
}

func (l *libtest) read(note, line string) {
	switch {
	case note != "":
		if m := libtestListed.groups(line); m != nil {
			l.listed[m[1]] = map[string]Status{"listed": Passed, "ignored": Skipped}[note]
		}
	case line == "failures:":
		l.section, l.summary = "", []string{}
	case strings.HasPrefix(line, "test result: "):
		for _, name := range l.summary {
			l.failures[name] = true
		}
		l.summary, l.ended = nil, l.started
	case libtestSection.matches(line):
		l.section, l.summary = libtestSection.groups(line)[1], nil
	case l.summary != nil && strings.HasPrefix(line, "    "):
		l.summary = append(l.summary, line[4:])
	case l.section != "":
		if _, known := l.messages[l.section]; known || len(l.messages) < maxMessages/maxMessage {
			l.messages[l.section] = extend(l.messages[l.section], threadNumber().ReplaceAllString(line, "$1"))
		}
	case libtestStart.matches(line):
		l.started, l.ended = true, false
	case strings.Contains(line, " ... "):
		if m := libtestResult.groups(line); m != nil {
			l.printed[m[1]] = map[string]Status{"ok": Passed, "FAILED": Failed, "ignored": Skipped}[m[2]]
		}
	}
}

func (l *libtest) results() map[string]Status {
	results := l.listed
	if len(results) == 0 {
		results = l.printed
	}
	for name, status := range results {
		switch {
		case l.failures[name], status == "" && !l.ended:
			results[name] = Failed
		case status == "":
			results[name] = Passed
		}
	}
	return results
}

// rustModule returns the file that holds a module of the crate with that root.
func (r *reader) rustModule(root tree.Path, module string) tree.Path {
	file, folder := string(root), string(root.Dir())
	for name := range strings.SplitSeq(module, "::") {
		folder = path.Join(folder, name)
		switch {
		case name == "" || root == "":
		case isFile(r.Workspace, folder+".rs"):
			file = folder + ".rs"
		case isFile(r.Workspace, folder+"/mod.rs"):
			file = folder + "/mod.rs"
		default:
			return tree.Path(file)
		}
	}
	return tree.Path(file)
}
