package toolchain

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"pawl/internal/text"
)

// A settingsKind is one tool's settings files.
type settingsKind struct {
	Files     []string
	Variables map[string]string
	Mirrors   patterns
	Masked    []string
}

// A settingsFile is one of those that exists.
type settingsFile struct {
	settingsKind
	path      string
	content   []byte
	variables map[string]string // what the file says, as the variables that say the same
	mirrors   []string
}

// A user is someone's variables and settings files.
type user struct {
	home   string
	getenv func(string) string
	files  []settingsFile // the weakest first
}

func readUser(home string, getenv func(string) string) *user {
	u := &user{home: home, getenv: getenv}
	for _, kind := range facts().Settings {
		for _, place := range kind.Files {
			if path := u.path(place); path != "" {
				u.read(kind, path)
			}
		}
	}
	return u
}

func (u *user) read(kind settingsKind, path string) {
	file := settingsFile{settingsKind: kind, path: path, content: readFile(path), variables: map[string]string{}}
	if len(file.content) == 0 {
		return
	}
	parse := parseLines
	if filepath.Ext(path) == ".xml" {
		parse = func(content []byte) []entry { return parseMaven(content).entries() }
	}
	for _, e := range parse(file.content) {
		// Only home is expanded: any other variable may hold a secret.
		value := strings.NewReplacer("${user.home}", u.home, "${HOME}", u.home).Replace(e.value)
		if rest, ok := strings.CutPrefix(value, "~/"); ok {
			value = filepath.Join(u.home, rest)
		}
		if kind.Mirrors.match(e.key) {
			file.mirrors = append(file.mirrors, value)
		}
		for key, name := range kind.Variables {
			if (patterns{key}).match(e.key) {
				file.variables[strings.Replace(name, "*", e.key, 1)] = value
			}
		}
	}
	maps.DeleteFunc(file.variables, func(_, value string) bool { return value == "" })
	u.files = append(u.files, file)
}

// readFile returns a regular file's text as UTF-8, or nothing.
func readFile(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := os.ReadFile(path) // The user's own settings; a tool that cannot read them does without too.
	return text.UTF8(content)
}

// variable returns a variable of the environment. npm reads its own in either case.
func (u *user) variable(name string) string {
	if strings.HasPrefix(name, "NPM_") {
		return cmp.Or(u.getenv(strings.ToLower(name)), u.getenv(name))
	}
	return u.getenv(name)
}

// setting returns what a variable, or else a settings file, says.
func (u *user) setting(name string) string {
	value := u.variable(name)
	for _, file := range slices.Backward(u.files) {
		value = cmp.Or(value, file.variables[name])
	}
	switch name {
	case "HOME":
		return u.home
	case "GOPATH": // Go writes only to the first of the list.
		value, _, _ = strings.Cut(value, string(filepath.ListSeparator))
	}
	return value
}

func (u *user) expand(template string) string {
	expanded, _ := shell.Expand(template, u.setting) // The templates are ours, and tested.
	return strings.TrimSpace(expanded)
}

// path expands a template to a clean absolute path, or to nothing.
func (u *user) path(template string) string {
	if path := u.expand(template); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return ""
}

type entry struct{ key, value string }

// parseLines reads the "key = value" and "key: value" lines that INI, TOML and
// YAML have in common. A line that starts with a URL continues the one before.
func parseLines(content []byte) (entries []entry) {
	const padding = " \t\r\n\"'"
	for line := range strings.Lines(string(content)) {
		line, _, _ = strings.Cut(line, " #")
		line = strings.Trim(line, padding)
		if last := len(entries) - 1; last >= 0 && (strings.HasPrefix(line, "https://") || strings.HasPrefix(line, "http://")) {
			entries[last].value = strings.TrimSpace(entries[last].value + " " + line)
			continue
		}
		key, value, ok := strings.Cut(line, "=")
		if strings.Contains(key, ": ") { // The first of the two parts them; a value can hold either.
			key, value, ok = strings.Cut(line, ": ")
		}
		if ok && strings.IndexAny(line, "#;") != 0 {
			entries = append(entries, entry{strings.Trim(key, padding), strings.Trim(value, padding)})
		}
	}
	return entries
}
