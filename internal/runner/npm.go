package runner

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"pawl/internal/tree"
)

// A packageFile is what matters in a package.json.
type packageFile struct {
	Scripts        map[string]string
	PackageManager string
}

func readPackage(ws fs.FS, dir string) packageFile {
	var p packageFile
	_ = json.Unmarshal([]byte(readText(ws, path.Join(dir, "package.json"))), &p) // One that is malformed has no scripts.
	return p
}

// isPlaceholder reports whether a script is the one that npm init writes.
func isPlaceholder(script string) bool { return strings.Contains(script, "no test specified") }

// packageScripts follows a call of a package manager, and reports whether it named a script.
func (t *trace) packageScripts(program string, args []string, s *scope) bool {
	dir := s.dir
	var words []string
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if slices.Contains([]string{"--prefix", "-C", "--dir", "--cwd"}, args[i]) && i+1 < len(args) {
			i++
			dir = path.Join(dir, args[i])
		} else if !strings.HasPrefix(args[i], "-") && args[i] != "run" && args[i] != "run-script" {
			words = append(words, args[i])
		}
	}
	if len(words) == 0 || !t.first("package", dir, program, strings.Join(args, " ")) {
		return false
	}
	several := strings.Contains(program, "run-")
	wanted := words
	if !several {
		wanted = []string{"pre" + words[0], words[0], "post" + words[0]}
	}
	scripts, named := readPackage(t.ws, dir).Scripts, false
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		if slices.ContainsFunc(wanted, func(glob string) bool { ok, _ := path.Match(glob, name); return ok }) {
			t.shell(scripts[name], scope{dir: dir, home: dir})
			if named = true; !isPlaceholder(scripts[name]) {
				t.manifests[tree.Path(path.Join(dir, "package.json"))] = true
			}
		}
	}
	if !named && !several && program != "npm" { // The others also run installed programs by name.
		t.call(args[slices.Index(args, words[0]):], s)
	}
	return named
}

// packageCommands returns the commands that run the test script in dir, and its other checks.
func packageCommands(ws fs.FS, dir string) (test string, others []string) {
	p := readPackage(ws, dir)
	manager, _, _ := strings.Cut(p.PackageManager, "@")
	if !slices.Contains([]string{"pnpm", "yarn", "bun"}, manager) {
		manager = "npm"
	}
	for _, lock := range [][2]string{{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}, {"package-lock.json", "npm"}} {
		if p.PackageManager == "" && isFile(ws, path.Join(dir, lock[0])) {
			manager = lock[1]
		}
	}
	for _, name := range []string{"test", "test:unit", "test:ci", "check", "lint", "typecheck", "build"} {
		run := manager + " run " + name
		if name == "test" && manager != "bun" { // There it is a runner of its own.
			run = manager + " test"
		}
		switch script := p.Scripts[name]; {
		case script == "" || isPlaceholder(script):
		case test == "" && strings.HasPrefix(name, "test"):
			test = run
		default:
			others = append(others, run)
		}
	}
	return test, others
}
