package runner

import (
	"encoding/json"
	"maps"
	"path"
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
