// Package batch reads a list of tasks. The whole list is checked before any of
// it is used, and an error names the file and the line.
package batch

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/brief"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/tomlfile"
	"pawl/internal/tree"
)

// A Task is one delivery. What it names is added to the command's flags.
type Task struct {
	Text      string
	Brief     *brief.Brief
	Checks    []string
	MayChange []tree.Path
	Labels    []string
}

// Over returns the order for t, given that of the whole batch.
func (t Task) Over(o engine.Order) engine.Order {
	o.Task, o.Brief = t.Text, cmp.Or(t.Brief, o.Brief)
	o.Checks, o.MayChange = slices.Concat(o.Checks, t.Checks), slices.Concat(o.MayChange, t.MayChange)
	return o
}

// Load reads a file: TOML if its name says so, and else a task on each line,
// apart from blank ones and those that start with #.
func Load(path string) (tasks []Task, err error) {
	source, err := tomlfile.Read(path)
	if err != nil {
		return nil, err
	}
	if filepath.Ext(path) == ".toml" {
		tasks, err = parseTOML(path, source)
	} else {
		tasks = parseLines(string(source))
	}
	if err == nil && len(tasks) == 0 {
		err = &event.UsageError{File: path, Cause: "there is no task; write one a line, or [[tasks]] tables in a .toml file"}
	}
	return tasks, err
}

func parseLines(source string) (tasks []Task) {
	for line := range strings.Lines(strings.TrimPrefix(source, "\ufeff")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			tasks = append(tasks, Task{Text: line})
		}
	}
	return tasks
}

type document struct {
	Tasks []struct {
		Task      string   `toml:"task"`
		Brief     string   `toml:"brief"`
		Checks    []string `toml:"checks"`
		MayChange []string `toml:"may_change"`
		Labels    []string `toml:"labels"`
	} `toml:"tasks"`
}

func parseTOML(path string, source []byte) (tasks []Task, _ error) {
	var doc document
	file, err := tomlfile.Decode(path, source, &doc, nil)
	if err != nil {
		return nil, err
	}
	for i, entry := range doc.Tasks {
		key, task := tomlfile.Key("tasks").Index(i), Task{Text: entry.Task, Checks: entry.Checks, Labels: entry.Labels}
		if strings.TrimSpace(entry.Task) == "" {
			return nil, file.Errorf(key.Field("task"), "say what should change")
		}
		for _, command := range entry.Checks {
			if err := brief.ValidateCommand(command); err != nil {
				return nil, file.Errorf(key.Field("checks"), "%v", err)
			}
		}
		for _, name := range entry.MayChange {
			if !filepath.IsLocal(name) {
				return nil, file.Errorf(key.Field("may_change"), "%q is not a path from the workspace's top", name)
			}
			task.MayChange = append(task.MayChange, tree.Path(filepath.ToSlash(filepath.Clean(name))))
		}
		if name := entry.Brief; name != "" {
			if !filepath.IsAbs(name) {
				name = filepath.Join(filepath.Dir(path), name)
			}
			b, err := brief.Load(name)
			if err != nil {
				return nil, err
			}
			task.Brief = &b
		}
		tasks = append(tasks, task)
	}
	return tasks, nil
}
