package runner

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"pawl/internal/tree"
)

const (
	maxIncludes   = 16
	maxTargets    = 16      // of one rule
	maxExpansions = 100_000 // for one makefile, whose variables can multiply without end
)

// A makefile is read roughly: every branch of a conditional counts, and
// functions are not called.
type makefile struct {
	variables  map[string]string
	rules      map[string]*rule
	files      []tree.Path
	goal       string // the default
	includes   int
	expansions int
}

type rule struct{ needs, recipe []string }

var (
	makeAssignment = lazy(`^(?:(?:export|override)\s+)*([\w.-]+)\s*(\?|\+|:{0,3})=\s*(.*)`)
	makeRule       = lazy(`^([^\s:#=][^:#=]*)::?([^=;#]*)(?:;(.*)|#.*)?$`)
	makeInclude    = lazy(`^-?include\s+(.*)`)
)

// makefileIn returns the path of the makefile that make reads in dir, or "".
func makefileIn(ws fs.FS, dir string) string {
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if name = path.Join(dir, name); isFile(ws, name) {
			return name
		}
	}
	return ""
}

func readMakefile(ws fs.FS, dir, name string) *makefile {
	m := &makefile{variables: map[string]string{"MAKE": "make", "CURDIR": ".", "PWD": "."}, rules: map[string]*rule{}}
	m.read(ws, dir, name)
	return m
}

func (m *makefile) read(ws fs.FS, dir, name string) {
	var current []*rule
	m.files = append(m.files, tree.Path(path.Clean(name)))
	for line := range strings.SplitSeq(strings.ReplaceAll(readText(ws, name), "\\\n", " "), "\n") {
		if recipe, ok := strings.CutPrefix(line, "\t"); ok {
			for _, r := range current {
				r.recipe = append(r.recipe, recipe)
			}
		} else if g := makeAssignment.groups(strings.TrimSpace(line)); g != nil {
			m.assign(g[1], g[2], g[3])
		} else if g := makeInclude.groups(line); g != nil {
			for included := range strings.FieldsSeq(m.expand(g[1], 0)) {
				if m.includes++; m.includes <= maxIncludes {
					m.read(ws, dir, path.Join(dir, included))
				}
			}
		} else if g := makeRule.groups(line); g != nil {
			current = m.declare(strings.Fields(m.expand(g[1], 0)), g[2], g[3])
		}
	}
}

func (m *makefile) assign(name, operator, value string) {
	value, _, _ = strings.Cut(value, "#")
	switch old, set := m.variables[name]; {
	case operator == "+" && len(old) < maxWord:
		m.variables[name] = old + " " + value
	case operator != "+" && (operator != "?" || !set):
		m.variables[name] = strings.TrimSpace(value)
	}
}

func (m *makefile) declare(targets []string, needs, recipe string) (rules []*rule) {
	for _, target := range targets[:min(len(targets), maxTargets)] {
		r := cmp.Or(m.rules[target], new(rule))
		r.needs, r.recipe = append(r.needs, needs), append(r.recipe, recipe)
		m.rules[target], rules = r, append(rules, r)
		if m.goal == "" && target[0] != '.' {
			m.goal = target
		}
	}
	return rules
}

// expand turns text into shell. What a function would give becomes a shell
// variable, and so unknown.
func (m *makefile) expand(text string, depth int) string {
	var out strings.Builder
	for out.Len() < maxScript {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		if m.expansions += 1 + len(before)/64; !found || after == "" || depth > 8 || m.expansions > maxExpansions {
			break
		}
		end := 1
		for open := nesting(after[:1]); open > 0 && end < len(after); end++ {
			open += nesting(after[end : end+1])
		}
		switch name := strings.Trim(after[:end], "(){}"); {
		case name == "$":
			out.WriteString("$")
		case strings.ContainsAny(name, " :$"):
			out.WriteString("${_}")
		default:
			out.WriteString(m.expand(m.variables[name], depth+1))
		}
		text = after[end:]
	}
	return out.String()
}

// make follows a call of make in dir.
func (t *trace) make(args []string, dir string) {
	var name string
	var goals []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case i+1 < len(args) && arg == "-C":
			i++
			dir = path.Join(dir, args[i])
		case i+1 < len(args) && arg == "-f":
			i++
			name = args[i]
		case !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "="):
			goals = append(goals, arg)
		}
	}
	if !t.first("make", dir, strings.Join(args, " ")) {
		return
	}
	if name == "" {
		name = makefileIn(t.ws, dir)
	} else {
		name = path.Join(dir, name)
	}
	if t.makefiles[name] == nil {
		t.makefiles[name] = readMakefile(t.ws, dir, name)
	}
	m := t.makefiles[name]
	if goals == nil {
		goals = []string{cmp.Or(m.variables[".DEFAULT_GOAL"], m.goal)}
	}
	for i := 0; i < len(goals); i++ {
		r := m.rules[goals[i]]
		if r == nil || !t.first("target", name, goals[i]) {
			continue
		}
		for _, file := range m.files {
			t.manifests[file] = true
		}
		goals = append(goals, strings.Fields(m.expand(strings.Join(r.needs, " "), 0))...)
		for _, line := range slices.DeleteFunc(slices.Clone(r.recipe), func(line string) bool { return line == "" }) {
			t.shell(strings.TrimLeft(m.expand(line, 0), "@-+ \t"), scope{dir: dir, home: dir})
		}
	}
}
