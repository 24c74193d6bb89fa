package tomlfile

import (
	"fmt"
	"slices"
	"strings"
)

// A Problem is what is wrong with one value.
type Problem struct {
	Key   Key
	Cause string
}

func (p Problem) String() string {
	if p.Key == "" {
		return p.Cause
	}
	return string(p.Key) + ": " + p.Cause
}

// Problems are all that is wrong with a document.
type Problems []Problem

// Addf notes a problem with the value at key.
func (p *Problems) Addf(key Key, format string, args ...any) {
	*p = append(*p, Problem{key, fmt.Sprintf(format, args...)})
}

// Check notes err, if there is one, as a problem with the value at key.
func (p *Problems) Check(key Key, err error) {
	if err != nil {
		p.Addf(key, "%v", err)
	}
}

// AtMost reports whether the list at key, which has n entries, is within limit,
// and notes a problem if not.
func (p *Problems) AtMost(key Key, n, limit int) bool {
	if n > limit {
		p.Addf(key, "has %d entries; the limit is %d", n, limit)
	}
	return n <= limit
}

// OneOf returns an error that says what to write, unless value is among choices.
func OneOf[S ~string](value S, choices ...S) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%.70q is unknown; %s", value, Suggest(value, choices))
}

// Suggest says what to write instead of word: the choice that it is a likely
// slip for, or else all the choices.
func Suggest[S ~string](word S, choices []S) string {
	nearest, least := "", min(len(word)/3+2, 4)
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
		if d := distance(strings.ToLower(string(word)), strings.ToLower(names[i])); d < least {
			nearest, least = names[i], d
		}
	}
	if nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of " + strings.Join(names, ", ")
}

// distance counts the insertions, deletions and replacements from a to b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
