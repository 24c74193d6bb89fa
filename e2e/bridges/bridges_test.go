// Package bridges tests pawl as other agents, editors, git and CI call it.
package bridges

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	kit "pawl/internal/testkit"
)

func TestMain(m *testing.M) { kit.Main(m) }

// weakened is kit.Tests with the case that shows the bug made to agree with it.
var weakened = strings.Replace(kit.Tests, "half 25 3", "half 25 2", 1)

// green returns a world whose last commit passes the project's check.
func green(t *testing.T) *kit.World {
	t.Helper()
	w := kit.New(t)
	w.Commit(kit.Files{"price.sh": kit.Fixed, "pawl.toml": "[[checks]]\nrun = \"bash test.sh\"\n"})
	return w
}

// planned returns a world with a bug, whose planner writes a brief for it.
func planned(t *testing.T) *kit.World {
	t.Helper()
	w := kit.New(t)
	w.Plays("planner", kit.Call("submit", `{"change": "fix", "criteria": [{"id": "AC1", "text": "Half a cent rounds up."}],
		"checks": [{"id": "V1", "criteria": ["AC1"], "run": "bash test.sh"}]}`))
	return w
}

// installed returns the path of a test tool in the folder that a variable names.
// Without it the test is skipped, except in CI.
func installed(t *testing.T, variable, name string) string {
	t.Helper()
	path := filepath.Join(os.Getenv(variable), name)
	if _, err := os.Stat(path); err != nil || os.Getenv(variable) == "" {
		stop := t.Skipf
		if os.Getenv("CI") != "" {
			stop = t.Fatalf
		}
		stop("$%s does not name a folder that holds %s", variable, name)
	}
	return path
}
