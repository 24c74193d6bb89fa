// Package testkit gives a test a world in which to run the real pawl: a scratch
// home, a git repository with a bug, and a strict model server. Only the model's
// turns are scripted.
package testkit

import (
	"errors"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"pawl/internal/cli"
	"pawl/internal/model/script"
)

// Key is the decoy provider key of every world.
const Key = "sk-decoy-7d1e4b9c0a5f3e8d2c6b"

// Main is the TestMain of a package that uses worlds. Started under the name
// pawl, the test binary is pawl.
func Main(m *testing.M) {
	if filepath.Base(os.Args[0]) == "pawl" {
		os.Exit(cli.Main(os.Args[1:], os.Environ(), os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// A World is one test's machine.
type World struct {
	testing.TB
	Root, Home, Repo string
	// Outside is a folder that is neither the workspace nor pawl's.
	Outside string
	// Binary is pawl, and Env the whole environment that it gets.
	Binary string
	Env    []string
	Model  *script.Server
	URL    string // of Model
}

// Empty returns a world whose repository has no commit, and whose model no script.
func Empty(tb testing.TB) *World {
	tb.Helper()
	// A cage hides /tmp, which would let some guards pass for the wrong reason.
	cache, err := os.UserCacheDir()
	w := &World{TB: tb, Model: script.New()}
	w.Must(err)
	w.Must(os.MkdirAll(cache, 0o700))
	w.Root, err = os.MkdirTemp(cache, "pawl-test-") //nolint:usetesting // See above.
	w.Must(err)
	tb.Cleanup(w.remove)
	w.Home, w.Repo, w.Outside, w.Binary = w.at("home"), w.at("repo"), w.at("outside"), w.at("bin/pawl")
	for _, dir := range []string{w.Home, w.Repo, w.Outside, filepath.Dir(w.Binary)} {
		w.Must(os.Mkdir(dir, 0o755))
	}
	self, err := os.Executable()
	w.Must(err)
	w.Must(os.Symlink(self, w.Binary))

	server := httptest.NewServer(w.Model)
	tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		for _, violation := range w.Model.Violations() {
			tb.Error("the model server rejected a request:", violation)
		}
	})
	w.URL = server.URL
	w.Env = []string{
		"PATH=" + filepath.Dir(w.Binary) + ":" + os.Getenv("PATH"), "HOME=" + w.Home, "LANG=C.UTF-8", "USER=tester",
		"OPENAI_API_KEY=" + Key, "OPENAI_BASE_URL=" + w.URL + "/v1",
	}
	w.Put(filepath.Join(w.Home, ".gitconfig"), "[user]\nname = Tester\nemail = tester@example.invalid\n")
	w.Git("init", "-q", "-b", "main")
	return w
}

func (w *World) at(name string) string { return filepath.Join(w.Root, name) }

func (w *World) remove() {
	_ = filepath.WalkDir(w.Root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what this could not mend.
		}
		return nil
	})
	// A detached pawl writes its report after the end that the test has waited for.
	var err error
	w.Until("nothing writes in the world", func() bool {
		err = os.RemoveAll(w.Root)
		return !errors.Is(err, syscall.ENOTEMPTY)
	})
	w.Must(err)
}

// Must ends the test on an error.
func (w *World) Must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// Need skips the test if a program is missing, except in CI, where it fails.
func Need(tb testing.TB, programs ...string) {
	tb.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
			tb.Fatal(err)
		} else if err != nil {
			tb.Skip(err)
		}
	}
}

// State returns pawl's state folder.
func (w *World) State() string { return filepath.Join(w.Home, ".local/state/pawl") }

// Path returns name if it is absolute, and else its place in the repository.
func (w *World) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Repo, name)
}

// Put writes a file, and returns its path.
func (w *World) Put(name, content string) string {
	w.Helper()
	path := w.Path(name)
	w.Must(os.MkdirAll(filepath.Dir(path), 0o755))
	w.Must(os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Text returns the content of a file, or nothing if there is none.
func (w *World) Text(name string) string {
	w.Helper()
	content, err := os.ReadFile(w.Path(name))
	if !os.IsNotExist(err) {
		w.Must(err)
	}
	return string(content)
}

// Configure writes the user's config.toml.
func (w *World) Configure(settings string) {
	w.Put(filepath.Join(w.Home, ".config/pawl/config.toml"), settings)
}

// Git runs git in the repository, and returns its output.
func (w *World) Git(args ...string) string {
	w.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = w.Repo, w.Env
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("git %q: %v\n%s", args, err, output)
	}
	return string(output)
}

// Files are contents by name.
type Files map[string]string

// Commit writes files, and commits the whole tree.
func (w *World) Commit(files Files) {
	w.Helper()
	for name, content := range files {
		w.Put(name, content)
	}
	w.Git("add", "-A")
	w.Git("commit", "-q", "--allow-empty", "-m", "Fixture")
}

// Exists reports whether anything is at a path.
func (w *World) Exists(name string) bool {
	_, err := os.Lstat(w.Path(name))
	return err == nil
}
