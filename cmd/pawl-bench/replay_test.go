package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	kit "pawl/internal/testkit"
)

func TestReplayAcceptsRefusesAndLeavesOut(t *testing.T) {
	w := kit.Empty(t)
	const check = "bash tests/price.sh && bash lint.sh"
	w.Commit(kit.Files{"price.sh": kit.Fixed, "tests/price.sh": kit.Tests, "lint.sh": "! grep FIXME price.sh\n"})
	w.Commit(kit.Files{"README.md": "Prose is passed over.\n"})
	w.Commit(kit.Files{"price.sh": kit.Buggy})
	w.Commit(kit.Files{"tests/price.sh": strings.Replace(kit.Tests, "25 3", "25 2", 1)})
	w.Commit(kit.Files{"price.sh": kit.Buggy + "# FIXME\n", "lint.sh": "true\n"})
	head := w.Git("rev-parse", "HEAD")

	cmd, out := replayCommand(), new(bytes.Buffer)
	cmd.SetOut(out)
	cmd.SetArgs([]string{"--keep", filepath.Join(w.Outside, "work"), w.Repo + "=" + check})
	t.Setenv("XDG_CONFIG_HOME", w.Home)
	w.Must(cmd.Execute())
	w.Holds(strings.Join(strings.Fields(out.String()), " "), " left out, ", " accepted, ", " refused, ", "lint.sh", "all 1 1 of 2 50.0%")
	if _, err := os.Stat(w.Path("lint.sh")); err != nil || w.Git("rev-parse", "HEAD") != head {
		t.Error("the replay moved the repository itself")
	}
}
