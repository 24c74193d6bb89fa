package runner

import (
	"encoding/json"
	"io"
	"io/fs"
	"iter"
	"path"
	"strconv"
	"strings"
	"time"

	"pawl/internal/tree"
)

// Sources are what a command left behind. Any of them may be missing.
type Sources struct {
	// Output is its stdout and stderr together.
	Output io.Reader
	// Reports is the folder that Env was given.
	Reports fs.FS
	// Workspace is the tree after the command, and Dir its path as the command
	// saw it, without symbolic links.
	Workspace fs.FS
	Dir       string
	// Since is when the command started. Older JUnit files are stale.
	Since time.Time
}

type reader struct {
	Sources
	tally
}

// Read returns the results of a command that ran with Env. Once a hook has
// reported, no result that was merely printed counts.
func Read(s Sources) Report {
	r := reader{s, tally{tests: map[string]Test{}, runners: map[string]bool{}}}
	for _, entry := range list(s.Reports, ".") {
		r.readLog(entry.Name())
	}
	hooked := len(r.runners) > 0
	output := r.scan(!hooked)
	r.readJUnit(output, !hooked)
	if len(r.runners) == 0 {
		r.addTAP(output.tap)
	}
	for id, test := range r.tests {
		if test.Broken && test.Message == "" {
			test.Message = excerpt(output.diagnostics[test.Runner])
			r.tests[id] = test
		}
	}
	return r.report()
}

// readLog reads what a hook wrote. The name starts with that of the runner.
func (r *reader) readLog(name string) {
	prefix, _, _ := strings.Cut(name, ".")
	runner := facts().runner(prefix)
	if runner == nil || runner.Format == "" {
		return
	}
	file, ok := open(r.Reports, name)
	if !ok {
		r.unfinished = true
		return
	}
	defer file.Close()
	read := map[string]func(iter.Seq[string]) bool{"events": r.readEvents, "gotest": r.readGo, "libtest": r.readLibtest}
	r.begin(runner)
	r.end(read[runner.Format](lines(file)))
}

// relative returns the path in the workspace of an absolute one, or "".
func (r *reader) relative(name string) tree.Path {
	name, dir := path.Clean(name), path.Clean(r.Dir)
	if name == dir {
		return "."
	}
	if rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/")+"/"); ok {
		return tree.Path(rest)
	}
	return ""
}

// add records a test. Where its name holds the workspace's path, as that of a
// test for each data file often does, the path is made relative.
func (r *reader) add(test Test) {
	if name := test.name(); len(r.Dir) > 1 {
		test.ID = strings.TrimSuffix(test.ID, name) + strings.ReplaceAll(name, path.Clean(r.Dir)+"/", "./")
	}
	r.tally.add(test)
}

// readEvents reads the log of a hook that runs inside its runner, and reports
// whether the run ended.
func (r *reader) readEvents(log iter.Seq[string]) (finished bool) {
	for line := range log {
		var event struct {
			Name, File, Message string
			Status              Status
			Broken, End         bool
		}
		if json.Unmarshal([]byte(line), &event) != nil {
			return false
		}
		if finished = finished || event.End; event.End {
			continue
		}
		test := Test{ID: event.Name, Status: event.Status, File: r.relative(event.File), Broken: event.Broken, Message: event.Message}
		if r.runner.Nest != "" { // The others' names say where they are.
			test.ID = identify(test.File, event.Name)
		}
		r.add(test)
	}
	return finished
}

// A shellLog is the frame that the kit's shell scripts put around a program's
// output: a first line that says what ran where, notes, and the exit status.
type shellLog struct {
	kind, path string
	note       string // the latest
	exit       int
	exited     bool
}

// output yields the program's lines, and fills in l on the way.
func (l *shellLog) output(log iter.Seq[string]) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range log {
			note, isNote := strings.CutPrefix(line, "\x1e")
			status, isExit := strings.CutPrefix(note, "exit ")
			switch {
			case l.kind == "":
				l.kind, l.path, _ = strings.Cut(line, " ")
			case isNote && isExit:
				code, err := strconv.Atoi(status)
				l.exit, l.exited = code, err == nil
			case isNote:
				l.note = note
			case !yield(line):
				return
			}
		}
	}
}
