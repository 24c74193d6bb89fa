package runner

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// fromWorkflows returns the lines of GitHub workflows that check something and stand alone.
func fromWorkflows(ws fs.FS) (found []Found) {
	const folder = ".github/workflows"
	entries := list(ws, folder)
	for _, entry := range entries[:min(len(entries), maxWorkflows)] {
		name := path.Join(folder, entry.Name())
		for _, script := range workflowScripts(readText(ws, name)) {
			for line := range strings.Lines(strings.ReplaceAll(script, "\\\n", "")) {
				if line = strings.TrimSpace(line); len(found) >= maxFound || strings.Contains(line, "$") {
					continue
				}
				if f, lints := describe(ws, line, name, transcribed); f.Tests || lints {
					found = append(found, f)
				}
			}
		}
	}
	return found
}

// workflowScripts returns the scripts of the steps that run in the top folder.
func workflowScripts(text string) (scripts []string) {
	type place struct {
		Dir string `yaml:"working-directory"`
	}
	var workflow struct {
		Jobs map[string]struct {
			Defaults struct{ Run place }
			Steps    []struct {
				Run   string
				Place place `yaml:",inline"`
			}
		}
	}
	if len(text) > maxScript || yaml.Unmarshal([]byte(text), &workflow) != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(workflow.Jobs)) {
		job := workflow.Jobs[name]
		for _, step := range job.Steps {
			if cmp.Or(step.Place.Dir, job.Defaults.Run.Dir, ".") == "." {
				scripts = append(scripts, step.Run)
			}
		}
	}
	return scripts[:min(len(scripts), maxScripts)]
}
