// Package skill finds SKILL.md folders, which a role loads when it needs one.
// It reads through the role's own cage, so a skill shows nothing that the role
// could not have read.
package skill

import (
	"embed"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"pawl/internal/config"
	"pawl/internal/gate"
)

const (
	maxSkills      = 100
	maxSize        = 256 << 10
	maxName        = 64 // columns
	maxDescription = 300
)

//go:embed builtin
var builtin embed.FS

// A Skill is a page of instructions.
type Skill struct {
	Name, Description, Body string
	// Dir holds the files that Body may name. It is empty for pawl's own.
	Dir string
}

// Find returns the workspace's skills, then the user's, then pawl's own. Of two
// with one name, the first stands. One that cannot be read is passed over.
func Find(cage *gate.Cage, places config.Places) (skills []Skill) {
	add := func(name, dir string, content []byte) {
		s := parse(name, content)
		if s.Dir = dir; s.Body != "" && !slices.ContainsFunc(skills, func(old Skill) bool { return old.Name == s.Name }) {
			skills = append(skills, s)
		}
	}
	shelves := []string{filepath.Join(places.Config, "skills")}
	for _, top := range []string{places.Home, cage.Dir()} {
		for _, agent := range []string{".codex", ".claude", ".agents"} {
			shelves = append(shelves, filepath.Join(top, agent, "skills"))
		}
	}
	for _, shelf := range slices.Backward(shelves) {
		if _, err := os.Stat(shelf); err != nil { // Most do not exist, and asking the cage takes longer.
			continue
		}
		names, _ := cage.List(shelf)
		for _, name := range names[:min(len(names), maxSkills-len(skills))] {
			dir := filepath.Join(shelf, name)
			content, _ := cage.Read(filepath.Join(dir, "SKILL.md"), maxSize)
			add(filepath.Base(dir), dir, content)
		}
	}
	own, _ := fs.ReadDir(builtin, "builtin") // It is embedded.
	for _, entry := range own {
		content, _ := builtin.ReadFile(path.Join("builtin", entry.Name(), "SKILL.md"))
		add(entry.Name(), "", content)
	}
	return skills
}
