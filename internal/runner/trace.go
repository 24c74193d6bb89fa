package runner

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"pawl/internal/tree"
)

const (
	maxScript  = 256 << 10
	maxScripts = 500 // recipes and scripts followed from one command
	maxWord    = 4 << 10
	// unknown stands in a word for what only running the command would tell.
	unknown = "\x00"
)

// A Route is the way from a command to the programs that it runs.
type Route struct {
	// Scripts are the files through which the command drives its checks. Programs
	// that it only tries out are not among them.
	Scripts []tree.Path `json:"scripts,omitempty"`
	// Manifests are the makefiles and package files whose recipes it runs.
	Manifests []tree.Path `json:"manifests,omitempty"`
	// Programs are the names of all that it calls.
	Programs []string `json:"programs,omitempty"`
}

// Follow follows command through make, npm and other scripts in ws.
func Follow(command string, ws fs.FS) Route {
	t := follow(command, ws)
	programs := map[string]bool{}
	for _, c := range t.calls {
		name, _, _ := strings.Cut(c.line, " ")
		programs[clip(name, maxID)] = true
	}
	return Route{slices.Sorted(maps.Keys(t.scripts)), slices.Sorted(maps.Keys(t.manifests)), slices.Sorted(maps.Keys(programs))}
}

// A trace is what a command would run, as far as reading can tell. It explains
// a command and never authorizes one.
type trace struct {
	ws        fs.FS
	calls     []call
	scripts   map[tree.Path]bool
	manifests map[tree.Path]bool
	visited   map[string]bool
	makefiles map[string]*makefile
}

// A call is a program and its arguments, without what only launches it.
type call struct{ dir, line string }

// A scope is the state of one shell.
type scope struct {
	dir       string // the working folder
	home      string // the script's own
	variables map[string]string
	direct    bool // the check itself gives this command, and nothing reads its output
}

func follow(command string, ws fs.FS) *trace {
	t := &trace{ws: ws, scripts: map[tree.Path]bool{}, manifests: map[tree.Path]bool{}, visited: map[string]bool{}, makefiles: map[string]*makefile{}}
	t.shell(command, scope{dir: ".", home: ".", direct: true})
	return t
}

// first reports whether what key names is yet to be followed, and may be.
func (t *trace) first(key ...string) bool {
	joined := strings.Join(key, unknown)
	if t.visited[joined] || len(t.visited) >= maxScripts {
		return false
	}
	t.visited[joined] = true
	return true
}

func (t *trace) shell(code string, s scope) {
	if len(code) > maxScript || !t.first("shell", s.dir, code) {
		return
	}
	s.variables = map[string]string{}
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(code)) {
		if err != nil {
			return
		}
		t.walk(stmt, &s)
	}
}

func (t *trace) walk(root syntax.Node, s *scope) {
	syntax.Walk(root, func(node syntax.Node) bool {
		inner := *s
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst, *syntax.ProcSubst:
			if node != root {
				_, plain := node.(*syntax.Subshell)
				inner.direct = inner.direct && plain
				t.walk(node, &inner)
				return false
			}
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				inner.direct = false
				t.walk(node.X, &inner)
				t.walk(node.Y, &inner)
				return false
			}
		case *syntax.Assign:
			if node.Name != nil && node.Value != nil {
				s.variables[node.Name.Value] = s.expand(node.Value.Parts)
			}
		case *syntax.CallExpr:
			var args []string
			for _, word := range node.Args {
				if text := s.expand(word.Parts); len(args) == 0 {
					args = strings.Fields(text) // A variable may hold a program and its options.
				} else {
					args = append(args, text)
				}
			}
			t.call(args, s)
		}
		return true
	})
}

func (s *scope) expand(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		value := unknown
		switch part := part.(type) {
		case *syntax.Lit:
			value = part.Value
		case *syntax.SglQuoted:
			value = part.Value
		case *syntax.DblQuoted:
			value = s.expand(part.Parts)
		case *syntax.ParamExp:
			if part.Exp != nil && part.Exp.Word != nil && part.Exp.Op == syntax.DefaultUnsetOrNull {
				value = s.expand(part.Exp.Word.Parts)
			}
			if part.Param != nil && len(s.variables[part.Param.Value]) <= maxWord {
				value = cmp.Or(s.variables[part.Param.Value], value)
			}
		}
		if text.Len() < maxScript {
			text.WriteString(value)
		}
	}
	return text.String()
}

// resolve returns the places that a word may name, the likeliest first. What is
// unknown before a slash is usually the script's folder, or the top.
func (s *scope) resolve(word string) []string {
	if at := strings.LastIndex(word, unknown); at >= 0 {
		rest := word[at+1:]
		return []string{path.Join(s.home, rest), path.Join(s.dir, rest), path.Join(".", rest)}
	}
	if path.IsAbs(word) {
		return nil
	}
	return []string{path.Join(s.dir, word), path.Clean(word)}
}

var (
	// launcher matches the start of a command that only starts another.
	launcher = lazy(`^((env|time|exec|command|nice|nohup|xvfb-run|npx|pnpx|bunx|cross-env|nyc|c8|go tool|(npm|pnpm|yarn|bundle) exec|` +
		`(uv|poetry|pdm|pipenv|hatch|coverage) run|python( -[A-Za-z]+| -[WX] ?\S+)* -m)( -\S*| \w+=\S*)*|timeout( -\S+)* \d\S*) `)
	pythonName  = lazy(`^python[\d.]*$`)
	interpreter = lazy(`^(python|node|tsx|ts-node|bun|ruby|perl|php)$`)
	shellName   = lazy(`^(source|\.|(ba|da|z|k)?sh)$`)
	shellScript = lazy(`^#!.*\b(ba|da|z|k)?sh\b`)
)

// bare returns the name of a program without its folder or version.
func bare(program string) string {
	return pythonName().ReplaceAllString(path.Base(program), "python")
}

func (t *trace) call(args []string, s *scope) {
	line := func() string { return strings.Join(append([]string{bare(args[0])}, args[1:]...), " ") }
	for range 8 {
		if len(args) == 0 {
			return
		}
		launch := strings.Count(launcher().FindString(line()), " ")
		if launch == 0 || launch >= len(args) {
			break
		}
		args = args[launch:]
	}
	t.calls = append(t.calls, call{s.dir, clip(line(), maxWord)})
	program, operands := bare(args[0]), slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	switch {
	case program == "cd" || program == "pushd":
		if len(operands) > 0 {
			s.dir = cmp.Or(append(s.resolve(operands[0]), s.dir)...)
		}
	case program == "make" || program == "gmake":
		t.make(args[1:], s.dir)
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all"}, program) && t.packageScripts(program, args[1:], s):
	case shellName.matches(program) && slices.ContainsFunc(args[1:], func(arg string) bool { return strings.HasPrefix(arg, "-") && strings.HasSuffix(arg, "c") }):
		t.shell(cmp.Or(append(operands, "")...), *s)
	case shellName.matches(program) || interpreter.matches(program):
		for i, operand := range operands { // Those before the script are values of options.
			if t.script(operand, shellName.matches(program), i == len(operands)-1 && len(program) > 1 && program != "source", s) {
				break
			}
		}
	case strings.Contains(args[0], "/"):
		t.script(args[0], false, len(args) == 1, s)
	}
}

// script follows the file that word names, and reports whether there is one. A
// shell script drives the check if its name says so, if it starts a checking
// tool, or if it is the whole check, run with no arguments.
func (t *trace) script(word string, isShell, alone bool, s *scope) bool {
	places := s.resolve(word)
	found := slices.IndexFunc(places, func(name string) bool { return isFile(t.ws, name) })
	if found < 0 {
		return false
	}
	name := places[found]
	if !t.first("script", name) || dependency.matches(name) {
		return true
	}
	drives := facts().Files.Driver.matches(name)
	if code := readText(t.ws, name); isShell || path.Ext(name) == ".sh" || shellScript.matches(code) {
		before := len(t.calls)
		t.shell(code, scope{dir: s.dir, home: path.Dir(name)})
		drives = drives || alone && s.direct || slices.ContainsFunc(t.calls[before:], isCheck)
	}
	if drives && Classify(tree.Path(name)) != TestFile {
		t.scripts[tree.Path(name)] = true
	}
	return true
}

var dependency = lazy(`(^|/)(node_modules|\.?venv|\.tox|target|dist|build)/`)

// suite returns the language whose tests a call runs, "other" for a runner
// that is not read, or "" if it runs none.
func suite(call string) string {
	for _, r := range facts().Runners {
		if r.Command.matches(call) {
			return r.Language
		}
	}
	if facts().Commands.Test.matches(call) {
		return "other"
	}
	return ""
}

func isCheck(c call) bool { return suite(c.line) != "" || facts().Commands.Lint.matches(c.line) }
