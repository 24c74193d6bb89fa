package runner

import (
	"cmp"
	"iter"
	"path"
	"strings"

	"pawl/internal/tree"
)

// maxRunning bounds the tests of one package that have started and not ended.
const maxRunning = 50_000

var (
	// The line is bare, or inside an event of go test -json.
	goBuildFailed = lazy(`(?:^|"Output":")FAIL(?:\t|\\t)(\S+) \[(?:build|setup) failed\]`)
	goModule      = lazy(`(?m)^module\s+"?([^\s"]+)`)
)

// readGo reads the log of one go test command, for the packages that did not
// build, or that of one package's test binary.
func (r *reader) readGo(log iter.Seq[string]) (finished bool) {
	var frame shellLog
	binary := goBinary{running: map[string]string{}}
	unbuilt := map[string]bool{}
	for line := range frame.output(log) {
		if frame.kind == "run" {
			binary.read(r, r.relative(frame.path), line)
		} else if strings.Contains(line, " failed]") && len(unbuilt) < maxRunning {
			if m := goBuildFailed.groups(line); m != nil {
				unbuilt[clip(m[1], maxID)] = true
			}
		}
	}
	folder := r.relative(frame.path)
	if frame.kind == "run" {
		return binary.finish(r, folder, frame)
	}
	if frame.exit != 0 {
		root, module := r.goModuleAround(folder)
		for name := range unbuilt {
			test := Test{ID: name, Status: Failed, Broken: true}
			if module != "" && tree.Path(name).Within(tree.Path(module)) {
				test.File = tree.Path(path.Join(string(root), name[len(module):]))
				test.ID = string(test.File)
			}
			r.add(test)
		}
	}
	return frame.exited
}

// goModuleAround returns the folder and the name of the module that holds folder.
func (r *reader) goModuleAround(folder tree.Path) (tree.Path, string) {
	for ; ; folder = folder.Dir() {
		if m := goModule.groups(readText(r.Workspace, path.Join(string(folder), "go.mod"))); m != nil {
			return folder, m[1]
		}
		if folder == "." {
			return folder, ""
		}
	}
}

// A goBinary follows the output of -test.v=test2json, in which the testing
// package marks each line of its own with ^V.
type goBinary struct {
	running map[string]string // what each test has printed
	current string
	last    Test   // a result that a panic or an example's output may yet follow
	stray   string // printed outside any test
	started bool
	failed  bool
	ended   bool
}

func (b *goBinary) read(r *reader, folder tree.Path, line string) {
	_, frame, framed := strings.Cut(line, "\x16")
	if !framed {
		line = strings.TrimPrefix(line, "    ")
		if message, ok := b.running[b.current]; ok {
			b.running[b.current] = extend(message, line)
		} else if b.last.Status == Failed {
			b.last.Message = extend(b.last.Message, line)
		} else {
			b.stray = extend(b.stray, line)
		}
		return
	}
	b.settle(r)
	b.started = true
	words := append(strings.Fields(frame), "", "", "")
	name := shorten(words[2])
	switch words[0] + " " + words[1] {
	case "=== RUN":
		if b.current = name; len(b.running) < maxRunning && !strings.HasPrefix(name, "Benchmark") {
			b.running[name] = ""
		}
	case "=== CONT", "=== NAME":
		b.current = name
	case "--- PASS:", "--- FAIL:", "--- SKIP:":
		b.last = Test{ID: identify(folder, name), Status: Status(strings.ToLower(words[1][:4])), File: folder, Message: b.running[name]}
		b.failed, b.current = b.failed || b.last.Status == Failed, ""
		delete(b.running, name)
	case "PASS ", "FAIL ":
		b.ended, b.current, b.stray = true, "", ""
	}
}

func (b *goBinary) settle(r *reader) {
	if b.last.ID != "" {
		r.add(b.last)
	}
	b.last = Test{}
}

// finish fails whatever was cut short, and the package itself if nothing else
// explains its exit status. A package whose TestMain runs nothing is skipped.
func (b *goBinary) finish(r *reader, folder tree.Path, frame shellLog) (finished bool) {
	b.settle(r)
	for name, message := range b.running {
		r.add(Test{ID: identify(folder, name), Status: Failed, File: folder, Message: "the test did not finish\n" + message})
	}
	whole := Test{ID: identify(folder, ""), Status: Passed, File: folder, Message: cmp.Or(strings.TrimSpace(b.stray), "the test binary failed")}
	if frame.exit != 0 {
		whole.Status = Failed
	}
	unframed := frame.note == "unframed"
	idle := !b.started && !unframed && frame.exited && frame.exit == 0
	if idle {
		whole.Status = Skipped
	}
	if unframed || idle || whole.Status == Failed && !b.failed && len(b.running) == 0 {
		r.add(whole)
	}
	return frame.exited && (b.ended || unframed || idle)
}
