package testkit

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/secret"
	"pawl/internal/workspace"
)

// A Bench is a real run that has its baseline, for tests of what acts in a cage.
type Bench struct {
	*workspace.Workspace
	Thread *journal.Thread
}

type benchOpened struct{}

func (benchOpened) Topic() event.Topic { return "fact/test/opened" }

// NewBench starts a run in a workspace that holds files. adjust may change its
// authority first. Without a cage the test is skipped, unless $CI is set.
func NewBench(t testing.TB, files map[string]string, adjust func(*gate.Authority)) Bench {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if errors.As(err, new(*event.BlockedError)) && os.Getenv("CI") == "" {
			t.Skip(err)
		} else if err != nil {
			t.Fatal(err)
		}
	}
	dir, err := gate.TempDir("b") // The name of a test would make the paths of sockets too long.
	check(err)
	t.Cleanup(func() { check(gate.Discard(dir)) })
	dir, err = filepath.EvalSymlinks(dir)
	check(err)
	a := gate.Authority{
		Workspace: filepath.Join(dir, "work"), Limits: policy.DefaultLimits(),
		Places:  config.Places{Home: dir, State: filepath.Join(dir, "s")},
		Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CEILING_DIRECTORIES=" + dir},
	}
	adjust(&a)
	check(os.Mkdir(a.Workspace, 0o755))
	for name, content := range files {
		check(os.WriteFile(filepath.Join(a.Workspace, name), []byte(content), 0o644))
	}
	j, err := journal.Open(a.Places.State)
	check(err)
	t.Cleanup(func() { check(j.Close()) })
	claim, err := j.Begin(journal.Run{ID: "run", Workspace: a.Workspace}, benchOpened{})
	check(err)
	t.Cleanup(claim.Release)
	a.Run = claim.ID
	g, err := gate.New(a, secret.NewRedactor())
	check(err)
	t.Cleanup(func() { check(g.Close()) })
	b := Bench{Thread: claim.Thread(event.Runtime)}
	b.Workspace, err = workspace.Capture(t.Context(), g, b.Thread, "", workspace.ToEnter)
	check(err)
	t.Cleanup(b.Close)
	return b
}

// Cage opens a view of the workspace until the test ends.
func (b Bench) Cage(t testing.TB) *gate.Cage {
	t.Helper()
	cage, err := b.View(t.Context(), b.Thread.Fork(event.Runtime))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cage.Close() })
	return cage
}
