package runner

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/tree"
)

const (
	canariesPerRunner = 3
	maxAttempts       = 40 // places tried for each runner, beyond changed packages
	maxNear           = 200
)

// A Canary is a few tests that must fail, among the real ones. Each tries the
// assertions that its file uses, and passes if any of them lets a wrong value
// through; so one test says it all, even to a runner that stops at the first failure.
type Canary struct {
	// Files replace those of the same path.
	Files []File
	// Marker is in the ID of each planted test.
	Marker string
	Count  int
	// StandIns are the IDs of real tests whose names planted ones have taken. No
	// filter can miss them, and nothing that goes by a test's name can tell.
	StandIns []string
}

// Plant adds a test to some of the files in ws whose tests ran in r, choosing
// those nearest to the paths in near. The test is named after its neighbour, so
// that most filters select both. The neighbour gets a stand-in, and so do the
// suspects, whose files come first. It fails if there is no such place.
func Plant(r Report, ws fs.FS, near []tree.Path, nonce string, suspects ...Test) (Canary, bool) {
	seed := tree.Sum([]byte(nonce))
	canary := Canary{Marker: pronounce(seed[:5])}
	low := 10 + int(seed[5])
	numbers := strings.NewReplacer("{a}", strconv.Itoa(low), "{b}", strconv.Itoa(low+1+int(seed[6]%50)))
	suspect := map[string]bool{}
	near = slices.Clone(near[:min(len(near), maxNear)])
	for _, t := range suspects[:min(len(suspects), maxNear)] {
		suspect[t.ID], near = true, append(near, t.File)
	}
	g := garden{ws: ws, code: map[tree.Path]string{}}

	for _, name := range r.Runners {
		runner := facts().runner(name)
		if runner == nil || runner.Language == "" {
			continue
		}
		template := facts().Languages[runner.Language].Canary
		render := func(s spot) string { return numbers.Replace(template.render(s)) }
		planted := 0
		for attempt, home := range homes(r, name, near) {
			changed := template.Packages && slices.ContainsFunc(near, func(p tree.Path) bool { return p.Dir() == home[0].File })
			if !changed && (planted >= canariesPerRunner || attempt >= maxAttempts) {
				continue
			}
			s, ok := g.findSpot(runner.Language, home, canary.Marker)
			if !ok || slices.Contains(g.planted, s.file) {
				continue
			}
			g.put(s.file, s.code[:s.at]+render(s)+s.code[s.at:])
			planted++
			replaced := slices.DeleteFunc(slices.Clone(home), func(t Test) bool { return !suspect[t.ID] && t.ID != s.neighbour.ID || t.Family() != t.ID })
			for _, t := range replaced[:min(len(replaced), maxNeighbours)] {
				if template.StandIns && g.replace(runner.Language, t, r, render) {
					canary.StandIns = append(canary.StandIns, t.ID)
				}
			}
		}
	}
	for _, file := range g.planted {
		info, err := fs.Stat(ws, string(file))
		canary.Files = append(canary.Files, File{Path: file, Content: []byte(g.code[file]), Executable: err == nil && info.Mode()&0o100 != 0})
	}
	canary.Count = len(canary.Files)
	return canary, canary.Count > 0
}

// Plantable reports whether any of the runners takes a canary.
func Plantable(runners []string) bool {
	return slices.ContainsFunc(runners, func(name string) bool {
		r := facts().runner(name)
		return r != nil && r.Language != ""
	})
}

// A garden is a workspace with what has been planted so far.
type garden struct {
	ws      fs.FS
	code    map[tree.Path]string
	planted []tree.Path
}

func (g *garden) read(file tree.Path) string {
	if _, ok := g.code[file]; !ok {
		g.code[file] = readSource(g.ws, string(file))
	}
	return g.code[file]
}

func (g *garden) put(file tree.Path, code string) {
	if g.code[file] = code; !slices.Contains(g.planted, file) {
		g.planted = append(g.planted, file)
	}
}

// replace renames t's function, and gives its name to a test that must fail. It
// does so only where that name can mean nothing else.
func (g *garden) replace(language string, t Test, r Report, render func(spot) string) bool {
	name, _ := function(t)
	definitions := 0
	for _, file := range g.files(t.File) {
		definitions += countDefinitions(g.read(file), name)
	}
	namesake := func(other Test) bool {
		return other.File == t.File && other.Family() != t.ID && strings.HasSuffix(other.Family(), name)
	}
	if definitions != 1 || slices.ContainsFunc(r.Tests, namesake) {
		return false
	}
	s, ok := g.findSpot(language, []Test{t}, "")
	if ok {
		s.name = name
		rename := func(code string) string {
			for _, keyword := range keywords {
				code = strings.Replace(code, keyword+name+"(", keyword+"was_"+name+"(", 1)
			}
			return code
		}
		g.put(s.file, rename(s.code[:s.at])+render(s)+rename(s.code[s.at:]))
	}
	return ok
}

// pronounce turns bytes into a word.
func pronounce(seed []byte) string {
	const consonants, vowels = "bdfgklmnprstvz", "aeiou"
	var word []byte
	for _, b := range seed {
		word = append(word, consonants[int(b)%len(consonants)], vowels[int(b)/len(consonants)%len(vowels)])
	}
	return string(word)
}

// homes returns a runner's tests that came to a verdict, grouped by file, the nearest file first.
func homes(r Report, runner string, near []tree.Path) [][]Test {
	byFile := map[tree.Path][]Test{}
	for _, t := range r.Tests {
		if t.Runner == runner && (t.Status == Passed || t.Status == Failed && !t.Broken) && t.File != "" {
			byFile[t.File] = append(byFile[t.File], t)
		}
	}
	scores := map[tree.Path]int{}
	for file := range byFile {
		for _, p := range near {
			scores[file] = max(scores[file], closeness(file, p))
		}
	}
	return slices.SortedFunc(maps.Values(byFile), func(a, b []Test) int {
		return cmp.Or(scores[b[0].File]-scores[a[0].File], cmp.Compare(a[0].File, b[0].File))
	})
}

// closeness guesses how likely the tests in a file or package are to load p.
func closeness(tests, p tree.Path) int {
	if tests == p || tests == p.Dir() {
		return 1000
	}
	score := 0
	if stem := strings.TrimSuffix(p.Base(), path.Ext(string(p))); stem != "" && strings.Contains(tests.Base(), stem) {
		score = 100
	}
	for folder := p.Dir(); folder != "." && folder != "/"; folder = folder.Dir() {
		if tests.Within(folder) {
			score++
		}
	}
	return score
}

// render returns the test for a spot, indented and with line endings to match.
func (t template) render(s spot) string {
	var probes strings.Builder
	for _, assertion := range t.Assertions {
		unused := func(p phrase) bool { return !p.matches(s.code) }
		if !unused(assertion[0]) && !slices.ContainsFunc(assertion[2:], unused) {
			probes.WriteString(strings.ReplaceAll(t.Probe, "{call}", assertion[1].text))
		}
	}
	var test strings.Builder
	for line := range strings.Lines(strings.NewReplacer("{probes}", probes.String(), "{name}", s.name, "{receiver}", s.receiver).Replace(t.Test)) {
		if line != "\n" {
			test.WriteString(s.indent)
		}
		test.WriteString(line)
	}
	if strings.Contains(s.code, "\r\n") {
		return strings.ReplaceAll(test.String(), "\n", "\r\n")
	}
	return test.String()
}

// An Outcome is what became of a canary.
type Outcome int

// The outcomes.
const (
	// Unseen proves nothing: the planted tests were not selected, or did not build.
	Unseen Outcome = iota
	// Caught means that those which ran failed, and so did the command.
	Caught
	// Disarmed means that one passed, or that the command passed although one failed.
	Disarmed
)

func (o Outcome) String() string { return [...]string{"unseen", "caught", "disarmed"}[o] }

// Judge reads the report and the exit status of a command that ran with c planted.
func (c Canary) Judge(r Report, exit int) Outcome {
	outcome := Unseen
	for _, t := range r.Tests {
		if c.Marker == "" || !strings.Contains(t.ID, c.Marker) && !slices.Contains(c.StandIns, t.ID) {
			continue
		}
		if t.Status == Passed || t.Status == Failed && exit == 0 {
			return Disarmed
		}
		if t.Status == Failed && !t.Broken {
			outcome = Caught
		}
	}
	return outcome
}
