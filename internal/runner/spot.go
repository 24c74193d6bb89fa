package runner

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"pawl/internal/tree"
)

// A spot is a place in a test file where another test can go, and would see
// the same imports, macros and fixtures as its neighbour.
type spot struct {
	neighbour Test
	file      tree.Path
	code      string
	at        int
	indent    string
	name      string
	receiver  string // Python's parameters, or JavaScript's test function
}

// maxNeighbours bounds the tests of one file whose definition is looked for.
const maxNeighbours = 20

// findSpot returns a spot beside one of tests, which share a File.
func (g *garden) findSpot(language string, tests []Test, marker string) (spot, bool) {
	find := map[string]func(*spot, Test, string) bool{
		"go": (*spot).inGo, "python": (*spot).inPython, "javascript": (*spot).inJavaScript, "rust": (*spot).inRust, "java": (*spot).inJava,
	}[language]
	neighbours := plainest(tests)
	for _, file := range g.files(tests[0].File) {
		s := spot{file: file, code: g.read(file)}
		for _, s.neighbour = range neighbours {
			if s.code != "" && find(&s, s.neighbour, marker) {
				return s, true
			}
		}
	}
	return spot{}, false
}

// files returns the files that can define the tests of a file or a package.
func (g *garden) files(home tree.Path) []tree.Path {
	files := []tree.Path{home}
	for _, entry := range list(g.ws, string(home)) {
		if strings.HasSuffix(entry.Name(), "_test.go") {
			files = append(files, tree.Path(path.Join(string(home), entry.Name())))
		}
	}
	return files
}

// plainest returns one test of each family, those without parameters first: a
// class or module that has parameters demands them of every test in it.
func plainest(tests []Test) []Test {
	var bare, others []Test
	seen := map[string]bool{}
	for _, t := range tests {
		family := t.Family()
		switch {
		case seen[family] || t.Bound() || t.Runner == "go" && !strings.HasPrefix(t.name(), "Test"):
		case family == t.ID:
			bare = append(bare, t)
		default:
			others = append(others, t)
		}
		seen[family] = true
	}
	all := slices.Concat(bare, others)
	return all[:min(len(all), maxNeighbours)]
}

// match looks for expr in the code, if that mentions name at all.
func (s *spot) match(name, expr string) []int {
	if !strings.Contains(s.code, name) {
		return nil
	}
	return regexp.MustCompile(expr).FindStringSubmatchIndex(s.code)
}

func (s *spot) inGo(t Test, marker string) bool {
	name, expr := function(t)
	s.at, s.name = len(s.code), name+"_"+marker
	return s.match(name, `(?m)^func `+expr+`\(\w+ \*testing\.T\)`) != nil
}

var jsTestCall = lazy(`(?m)^[ \t]*(?:await )?(test|it)(?:\.each)?[(\x60]`)

func (s *spot) inJavaScript(t Test, marker string) bool {
	m := jsTestCall.groups(s.code)
	if m == nil || Classify(s.file) == Source && Inline(s.file, []byte(s.code)) {
		return false
	}
	title, _ := json.Marshal(clip(strings.ReplaceAll(t.name(), " > ", " "), maxID/4) + " " + marker) // It is a string.
	s.at, s.name, s.receiver = len(s.code), string(title), m[1]
	return true
}

func (s *spot) inRust(t Test, marker string) bool {
	name, expr := function(t)
	m := s.match(name, `(?m)^([ \t]*)(?:#\[test\] )?(?:pub )?(?:async )?fn `+expr+`\(\)`)
	if m == nil {
		return false
	}
	// What looks like the function may lie in a string, a comment or a macro.
	lex := rustLexer{code: s.code}
	for token := lex.next(); token != "" && lex.start <= m[1]; token = lex.next() {
		if token == "fn" && lex.start >= m[0] {
			_, closed := lex.item(token, lex.depth)
			s.at, s.indent, s.name = lex.at, s.code[m[2]:m[3]], name+"_"+marker
			return closed
		}
	}
	return false
}

func (s *spot) inJava(t Test, marker string) bool {
	name, expr := function(t)
	m := s.match(name, `(?m)[;{}][ \t]*\r?\n(?:[ \t]*\r?\n)*(([ \t]*)(?:@.*\s+)*@Test\b.*\s+(?:@.*\s+)*(?:public )?void `+expr+`\()`)
	if m == nil || path.Ext(string(s.file)) != ".java" {
		return false
	}
	s.at, s.indent, s.name = m[2], s.code[m[4]:m[5]], name+"_"+marker
	return true
}

var pythonDef = lazy(`^([ \t]*)(?:async +)?def +([\pL\pN_]+)\s*\(\s*(self\b)?`)

// inPython goes before the test's definition and its decorators. Decorators of
// the class can pass arguments, so a method takes any.
func (s *spot) inPython(t Test, marker string) bool {
	name, _ := function(t)
	decorators := -1
	for _, at := range pythonStatements(s.code) {
		statement := s.code[at:min(at+maxID, len(s.code))]
		if decorators < 0 {
			decorators = at
		}
		if m := pythonDef.groups(statement); m != nil && m[2] == name && (m[1] == "") == (m[3] == "") {
			s.at, s.indent, s.name, s.receiver = decorators, m[1], name+"_"+marker, ""
			if m[3] != "" {
				s.receiver = "self, *args, **kwargs"
			}
			return true
		}
		if !strings.HasPrefix(strings.TrimLeft(statement, " \t"), "@") {
			decorators = -1
		}
	}
	return false
}
