package runner

import (
	"cmp"
	"slices"
	"strings"

	"pawl/internal/text"
)

var (
	// notFound is how shells, env, make and version managers say that there is no such program.
	notFound = lazy(`^(?:\S+: )?(?:(?:line )?\d+: )?(?:exec: )?['‘"]?([^\s:'’"]+)['’"]?: (?:[Cc]ommand not found|not found|No such file or directory)$|` +
		`^zsh:.* command not found: (\S+)$|^timeout: failed to run command ['‘]([^'’]+)`)
	// noTool is how a program says that it lacks the part that was asked for.
	noTool = lazy(`^\S*python[\d.]*: No module named '?([\w.]+)|^error: no such (?:sub)?command: [\x60']([\w-]+)|` +
		`^error: '(cargo-[\w-]+)' is not installed|^go: no such tool "([^"]+)"|` +
		`^npm (?:error|ERR!) npx canceled due to missing packages.*?\["(@?[^@"]+)|^error: Failed to spawn: \x60([^\x60]+)|` +
		`ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL.* Command "([^"]+)" not found|^(?:Error: )?(JAVA_HOME) is not (?:set|defined)`)
	relayed127 = lazy(`(Error|exit code|exit status) 127\b`)
	// A script, or a path in the workspace, is the project's to supply, unless it is installed there.
	ownProgram = lazy(`^[^/]+/|^[^/]+\.(sh|bash|py|js|rb|pl)$`)
	installed  = lazy(`(^|/)(node_modules|\.?venv)/`)
)

// Missing reports whether a command failed because a program or a runner is
// absent, and names it. Tests print such words too, so they count only with
// status 127, or for a program that the command itself names. What the project
// should itself provide is not missing, but unwritten.
func Missing(command string, exit int, output string) (program string, ok bool) {
	if exit == 0 {
		return "", false
	}
	output = text.Plain(output[max(len(output)-maxLine, 0):]) // What ended the command is near the end.
	certain := exit == 127 || strings.Contains(output, " 127") && relayed127.matches(output)
	calls := follow(command, nil).calls
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line[:min(len(line), maxMessage)], "\r\n")
		if !hasAny(line, strings.Contains, "not ", "o such", "No module", "missing", "ailed to") {
			continue
		}
		if m := noTool.groups(line); m != nil {
			name := cmp.Or(m[1:]...)
			if m[1] != "" && !isCheck(call{line: name}) && name != "coverage" {
				continue
			}
			if !slices.ContainsFunc(calls, func(c call) bool { return suite(c.line) != "" }) || strings.Contains(command, name) || name == "JAVA_HOME" {
				return name, true
			}
		} else if m := notFound.groups(line); m != nil {
			name := cmp.Or(m[1:]...)
			if ownProgram.matches(name) && !installed.matches(name) {
				continue
			}
			if certain {
				program = name // The last is the one that ended the command.
			} else if slices.ContainsFunc(calls, func(c call) bool { return strings.HasPrefix(c.line+" ", bare(name)+" ") }) {
				return name, true
			}
		}
	}
	return program, program != ""
}
