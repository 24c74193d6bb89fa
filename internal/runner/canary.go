package runner

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"regexp"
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
}

// Plant adds a test to some of the files in ws whose tests passed in r, choosing
// those nearest to the paths in near. The test is named after its neighbour, so
// that most filters select both. It fails if there is no such place.
func Plant(r Report, ws fs.FS, near []tree.Path, nonce string) (Canary, bool) {
	seed := tree.Sum([]byte(nonce))
	canary := Canary{Marker: pronounce(seed[:5])}
	low := 10 + int(seed[5])
	numbers := strings.NewReplacer("{a}", strconv.Itoa(low), "{b}", strconv.Itoa(low+1+int(seed[6]%50)))
	near = near[:min(len(near), maxNear)]

	for _, name := range r.Runners {
		runner := facts().runner(name)
		if runner == nil || runner.Language == "" {
			continue
		}
		template := facts().Languages[runner.Language].Canary
		planted := 0
		for attempt, home := range homes(r, name, near) {
			changed := template.Packages && slices.ContainsFunc(near, func(p tree.Path) bool { return p.Dir() == home[0].File })
			if !changed && (planted >= canariesPerRunner || attempt >= maxAttempts) {
				continue
			}
			spot, ok := findSpot(runner.Language, ws, home, canary.Marker)
			if ok && !slices.ContainsFunc(canary.Files, func(f File) bool { return f.Path == spot.file }) {
				info, err := fs.Stat(ws, string(spot.file))
				content := spot.code[:spot.at] + numbers.Replace(template.render(spot)) + spot.code[spot.at:]
				canary.Files = append(canary.Files, File{Path: spot.file, Content: []byte(content), Executable: err == nil && info.Mode()&0o100 != 0})
				planted++
			}
		}
	}
	canary.Count = len(canary.Files)
	return canary, canary.Count > 0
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

// homes returns a runner's passed tests, grouped by file, the nearest file first.
func homes(r Report, runner string, near []tree.Path) [][]Test {
	byFile := map[tree.Path][]Test{}
	for _, t := range r.Tests {
		if t.Runner == runner && t.Status == Passed && t.File != "" {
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
		unused := func(expr string) bool { return !regexp.MustCompile(expr).MatchString(s.code) }
		if !unused(assertion[0]) && !slices.ContainsFunc(assertion[2:], unused) {
			probes.WriteString(strings.ReplaceAll(t.Probe, "{call}", assertion[1]))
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
		if c.Marker == "" || !strings.Contains(t.ID, c.Marker) {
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
