package main

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	kit "pawl/internal/testkit"
)

func runSpeed(w *kit.World, args ...string) (string, error) {
	cmd, out := speedCommand(), new(bytes.Buffer)
	cmd.SetOut(out)
	cmd.SetErr(new(bytes.Buffer))
	cmd.SilenceUsage = true
	cmd.SetArgs(append(args, "--dir", filepath.Join(w.Outside, "work"), "--repeats=1"))
	err := cmd.Execute()
	return out.String(), err
}

func TestSpeedMeasuresEachSection(t *testing.T) {
	t.Parallel()
	w := kit.Empty(t)
	table, err := runSpeed(w, w.Binary, "--skip=small,ignored", "--steps=3", "--files=30", "--lines=500", "--events=1000")
	w.Must(err)
	w.Holds(table, "| role of 3 steps | step, last 3 |", "| 30 files | delivery, beyond its checks |", "| diff of 500 lines | review |", "| MCP verify |", " MiB |")
	w.Lacks(table, "small tree", "node_modules")
}

func TestSpeedMeasuresACopyOfARepository(t *testing.T) {
	t.Parallel()
	w := kit.New(t)
	w.Commit(kit.Files{"price.sh": "mine\n"})
	table, err := runSpeed(w, w.Binary, "--only=repos", "--repo", w.Repo)
	w.Must(err)
	w.Holds(table, " files | delivery, beyond its checks |")
	if status := w.Git("status", "--porcelain"); status != "" || w.Text("price.sh") != "mine\n" {
		t.Errorf("the original has changed: %s", status)
	}
}

func TestSpeedGivesNoFigureForAPawlThatDoesNothing(t *testing.T) {
	t.Parallel()
	w := kit.Empty(t)
	table, err := runSpeed(w, "/bin/true", "--only=small,steps,files,diff", "--files=1", "--lines=1")
	if err == nil || strings.Contains(table, " ms ") {
		t.Errorf("got %v, and:\n%s", err, table)
	}
}
