package userhook

import (
	"fmt"
	"slices"
	"strings"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/tomlfile"
)

const (
	// separator parts a server's name from its tool's.
	separator = "__"
	// A name that was cut to this length may have lost its separator.
	cutLength = 50
	// toolLetters are all that a tool's name can hold.
	toolLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
)

// Vet returns an *event.UsageError for a hook that names a tool which no role
// could have: one that is neither among pawl's own nor spelt as a server's.
func Vet(hooks []config.Hook, own []string) error {
	for _, h := range hooks {
		for _, name := range h.Tools {
			if advice := misspelt(name, own); advice != "" {
				return event.Usagef("%s: this hook would never run for %.70q, which is no tool; %s", h.Source, name, advice)
			}
		}
	}
	return nil
}

// misspelt says what to write in place of name, unless it can be a tool's.
func misspelt(name string, own []string) string {
	switch rest, prefixed := strings.CutPrefix(name, "mcp"+separator); {
	case slices.Contains(own, name):
		return ""
	case !strings.Contains(name, separator) && len(name) != cutLength:
		return tomlfile.Suggest(name, own) + " (an MCP server's is SERVER__TOOL)"
	case prefixed && strings.Contains(rest, separator):
		return "leave out the mcp__ that other agents put in front"
	case strings.Trim(name, toolLetters) != "":
		return "name each tool exactly, with no pattern"
	default:
		return ""
	}
}

// VetServed holds the hooks against all the tools that a run's servers offer. A
// tool that its server lacks is an *event.BlockedError. A server that is absent
// is only told of, since the same hooks serve workspaces with other servers.
func VetServed(hooks []config.Hook, names []string, tell func(string)) error {
	if len(names) == 0 { // No call can go unguarded.
		return nil
	}
	for _, h := range hooks {
		for _, name := range h.Tools {
			server, _, ok := strings.Cut(name, separator)
			if !ok || slices.Contains(names, name) {
				continue
			}
			siblings := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return !strings.HasPrefix(other, server+separator) })
			if len(siblings) > 0 {
				return &event.BlockedError{
					Missing: fmt.Sprintf("the hook at %s names %.70q, which the server %s does not offer", h.Source, name, server),
					Remedy:  "correct the name and resume: " + tomlfile.Suggest(name, siblings),
				}
			}
			tell(fmt.Sprintf("%s names %.70q, but this run has no server called %.70q", h.Source, name, server))
		}
	}
	return nil
}
