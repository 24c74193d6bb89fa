package runner

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"pawl/internal/tree"
)

// Steers reports whether two versions of a manifest differ in a part that says
// how checks run. followed means that the command goes through its recipes.
func Steers(p tree.Path, before, after []byte, followed bool) bool {
	described := false
	for _, s := range facts().Settings {
		if !s.Files.matches(string(p)) {
			continue
		}
		if described = true; (followed || !s.Followed) && parts(p, before, s.Parts) != parts(p, after, s.Parts) {
			return true
		}
	}
	return followed && !described
}

var sectionHeader = lazy(`^\[+\s*([^\[\]]+)\]+\s*(#.*)?$`)

// parts returns the top-level keys of a JSON file, or the sections of any other,
// whose names match. With no pattern it returns all.
func parts(p tree.Path, content []byte, names pattern) string {
	if names == nil {
		return string(content)
	}
	var kept strings.Builder
	if path.Ext(string(p)) == ".json" {
		var keys map[string]json.RawMessage
		_ = json.Unmarshal(content, &keys) // One that is malformed has no parts.
		maps.DeleteFunc(keys, func(name string, _ json.RawMessage) bool { return !names.matches(name) })
		if len(keys) > 0 {
			_ = json.NewEncoder(&kept).Encode(keys) // It has just been decoded.
		}
		return kept.String()
	}
	inside := false
	for line := range strings.Lines(string(content)) {
		line = strings.TrimSpace(line)
		if m := sectionHeader.groups(line); m != nil {
			inside = names.matches(strings.NewReplacer(`"`, "", "'", "", " ", "").Replace(m[1]))
		}
		if inside && line != "" && line[0] != '#' {
			kept.WriteString(line + "\n")
		}
	}
	return kept.String()
}

// Rewrites reports whether a change to a source file edits or removes a line of
// a test that stays with the source: a doctest, or any inline test unless Graft
// has parted them. Adding lines is no rewrite.
func Rewrites(p tree.Path, before, after []byte, parted bool) bool {
	rest := boundLines(p, string(after), parted)
	for _, line := range boundLines(p, string(before), parted) {
		at := slices.Index(rest, line)
		if at < 0 {
			return true
		}
		rest = rest[at+1:]
	}
	return false
}

func boundLines(p tree.Path, code string, parted bool) (bound []string) {
	keep := func(text string) {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" {
				bound = append(bound, line)
			}
		}
	}
	inside := false
	switch path.Ext(string(p)) {
	case ".rs":
		for line := range strings.Lines(code) {
			if fence := rustDoctest.matches(line) && strings.Contains(line, "```"); fence {
				inside = !inside
			} else if inside {
				keep(line)
			}
		}
		if items, _ := rustTests(code); !parted {
			for _, item := range items {
				keep(item.text)
			}
		}
	case ".py":
		for line := range strings.Lines(code) {
			line = strings.TrimSpace(line)
			if inside = strings.HasPrefix(line, ">>> ") || inside && line != "" && !hasAny(line, strings.HasPrefix, `"""`, "'''"); inside {
				keep(line)
			}
		}
	default:
		_, tests, _ := strings.Cut(code, "import.meta.vitest")
		keep(tests)
	}
	return bound
}

// Bound reports whether t is a doctest, which Graft leaves with its source.
func (t Test) Bound() bool { return strings.Contains(t.ID, "(doctest)") }

// Defines reports whether code holds the function that is t, or that t is a part of.
func Defines(code []byte, t Test) bool {
	name, _ := function(Test{ID: t.Family(), File: t.File})
	return name != "" && countDefinitions(string(code), name) > 0
}

// Senses returns the words with which code can tell that it is being tested.
func Senses(code []byte) []string {
	words := facts().Files.Senses().FindAllString(string(code), maxLiterals)
	slices.Sort(words)
	return slices.Compact(words)
}
