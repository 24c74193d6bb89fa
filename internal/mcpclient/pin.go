package mcpclient

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/config"
	"pawl/internal/gate"
	"pawl/internal/policy"
	"pawl/internal/tree"
)

// maxScript is the size of the largest file that is pinned by its content.
const maxScript = 32 << 20

// pin hashes a server's entry, and the files of the workspace that it names,
// since a role can edit those.
func (a Approver) pin(s config.Server) tree.Hash {
	pinned := slices.Clone(s.Written)
	for _, path := range a.named(s) {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || !policy.Within(path, a.Dir) {
			continue
		}
		pinned = fmt.Append(pinned, info.Name(), info.Size())
		if info.Size() <= maxScript {
			content, _ := os.ReadFile(path) // Then the server cannot read it either.
			pinned = fmt.Append(pinned, tree.Sum(content))
		}
	}
	return tree.Sum(pinned)
}

// rebase turns a path in the user's workspace into that in its copy at dir. It
// leaves any other word as it is.
func (a Approver) rebase(word, dir string) string {
	if rest, ok := strings.CutPrefix(word, a.Workspace); ok && (rest == "" || rest[0] == '/') {
		return dir + rest
	}
	return word
}

// fromWorkspace reports whether a server may take code from the workspace: it
// starts there, or its command or variables lead there.
func (a Approver) fromWorkspace(s config.Server) bool {
	if s.URL != nil {
		return false
	}
	leads := func(path string) bool {
		target, _ := filepath.EvalSymlinks(path) // Most words are no file.
		return policy.Within(path, a.Dir) || policy.Within(target, a.Workspace) || strings.Contains(path, gate.WorkspaceVariable)
	}
	return s.Project || slices.ContainsFunc(a.named(s), leads)
}

// named returns the paths from which a server's command and variables may take code.
func (a Approver) named(s config.Server) (paths []string) {
	add := func(path string) string {
		if !filepath.IsAbs(path) && s.Project {
			path = filepath.Join(a.Dir, path)
		} else {
			path = a.rebase(path, a.Dir)
		}
		paths = append(paths, path)
		return path
	}
	for _, whole := range s.Argv {
		add(whole)
	}
	previous := ""
	for _, word := range strings.FieldsFunc(strings.Join(slices.Concat(s.Argv, s.Env), " "), isBreak) {
		path := add(word)
		for _, file := range drivenBy(filepath.Base(word)) {
			add(file)
		}
		switch filepath.Base(previous) {
		case "-m":
			path = add(strings.ReplaceAll(word, ".", "/"))
			add(path + ".py")
			fallthrough
		case "run", "node", "python", "python3": // These take a folder as a program.
			add(path + ".js")
			if policy.Within(path, a.Dir) {
				paths = append(paths, programsIn(path)...)
			}
		}
		previous = word
	}
	return paths
}

func isBreak(r rune) bool { return strings.ContainsRune(" \t\n;|&<>()'\"`=:,", r) }

// drivenBy returns the files of its folder that tell a program what to run.
func drivenBy(program string) []string {
	switch program {
	case "npm", "pnpm", "yarn", "bun":
		return []string{"package.json", ".npmrc"}
	case "npx", "pnpx", "bunx":
		return []string{".npmrc"}
	case "uv", "poetry":
		return []string{"pyproject.toml", "uv.toml"}
	case "make":
		return []string{"GNUmakefile", "makefile", "Makefile"}
	case "just":
		return []string{"justfile"}
	}
	return nil
}

func programsIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // Most words are no folder.
	for _, entry := range entries {
		if slices.Contains([]string{".go", ".py", ".js", ".mjs", ".cjs", ".ts"}, filepath.Ext(entry.Name())) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
