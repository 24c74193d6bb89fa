package agent

import (
	"embed"

	"pawl/internal/policy"
)

//go:embed prompts
var prompts embed.FS

// System returns the standing instructions of a role.
func System(role policy.Role) string {
	own, _ := prompts.ReadFile("prompts/" + string(role) + ".md") // A test holds that each role has one.
	cage, _ := prompts.ReadFile("prompts/cage.md")
	return string(own) + "\n" + string(cage)
}
