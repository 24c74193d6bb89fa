package delivery

import (
	"path"
	"slices"
	"strings"

	"pawl/internal/tree"
)

// rewrittenRelease returns a file that the release's commands name or are driven
// by, if an author has edited it since the user could last look.
func (s State) rewrittenRelease() tree.Path {
	commands := strings.Join(append([]string{s.Frozen.Release.Run, s.Frozen.Release.Rollback}, s.Frozen.Setup...), " ")
	words := strings.FieldsFunc(commands, func(r rune) bool { return strings.ContainsRune(" \t\n;|&<>()'\"=", r) })
	drivers := map[string][]string{"Makefile": {"make"}, "GNUmakefile": {"make"}, "justfile": {"just"}, "package.json": {"npm", "pnpm", "yarn", "bun"}}
	for _, c := range s.Handoffs[len(s.Handoffs)-1].Changes {
		if s.vouched > 0 && slices.Contains(s.Handoffs[s.vouched-1].Changes, c) {
			continue
		}
		for i, word := range words {
			named := path.Clean(word) == string(c.Path) && (c.After.Mode&0o111 != 0 || i > 0 && slices.Contains(interpreters, words[i-1]))
			if named || slices.Contains(drivers[string(c.Path)], word) {
				return c.Path
			}
		}
	}
	return ""
}

var interpreters = []string{".", "source", "sh", "bash", "python", "python3", "node", "ruby", "perl", "run"}
