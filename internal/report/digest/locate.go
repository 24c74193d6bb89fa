package digest

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"pawl/internal/delivery"
	"pawl/internal/tree"
)

// Locate reads where a finding points: FILE, or FILE:LINE with anything after it.
// A name can hold colons too, so one of the changed paths is preferred. The path
// is empty if it lies outside the workspace, and the line zero if none is given.
func Locate(f delivery.Finding, workspace string, changed []tree.Path) (file tree.Path, line int) {
	if f.File == nil {
		return "", 0
	}
	place := strings.TrimPrefix(*f.File, workspace+"/")
	if file = within(place); slices.Contains(changed, file) {
		return file, 0
	}
	numbered := false
	for i := range min(len(place), longestPath) {
		if place[i] != ':' {
			continue
		}
		name, rest := within(place[:i]), place[i+1:]
		number, err := strconv.Atoi(strings.TrimSuffix(rest, strings.TrimLeft(rest, "0123456789")))
		if err != nil {
			number = 0
		}
		if slices.Contains(changed, name) {
			return name, number
		}
		if err == nil && !numbered {
			file, line, numbered = name, number, true
		}
	}
	if file == "" {
		return "", 0
	}
	return file, line
}

const longestPath = 4096

// within returns a name as a path from the workspace's top, or nothing.
func within(name string) tree.Path {
	if name = path.Clean(name); name == "." || !fs.ValidPath(name) {
		return ""
	}
	return tree.Path(name)
}
