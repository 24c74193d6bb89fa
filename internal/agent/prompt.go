package agent

import (
	"embed"

	"pawl/internal/policy"
)

//go:embed prompts
var prompts embed.FS

// System returns the standing instructions of a role.
func System(role policy.Role) string { return instructions(string(role)) }

// DesignSystem is System for the planner or the reviewer of a design.
func DesignSystem(role policy.Role) string {
	if role == policy.Planner {
		return instructions("designer")
	}
	return instructions("design-reviewer")
}

func instructions(name string) string {
	own, _ := prompts.ReadFile("prompts/" + name + ".md") // A test holds that each role has one.
	cage, _ := prompts.ReadFile("prompts/cage.md")
	return string(own) + "\n" + string(cage)
}
