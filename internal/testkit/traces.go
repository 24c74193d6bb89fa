package testkit

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Leaks fails the test for each secret that is in a request to a model, a file of
// pawl's state, or what the commands that read the latest run print.
func (w *World) Leaks(secrets ...string) {
	w.Helper()
	places := map[string]string{"a request": w.Saw("")}
	for _, args := range [][]string{{"log", "--json"}, {"log", "--full"}, {"show"}, {"diff"}, {"ls"}} {
		shown := w.Pawl(args...).Exits(0)
		places[strings.Join(args, " ")] = shown.Out + shown.Err
	}
	w.Must(filepath.WalkDir(w.State(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			places[path] = w.Text(path)
		}
		return err
	}))
	for place, content := range places {
		for _, secret := range secrets {
			if strings.Contains(content, secret) {
				w.Errorf("%q is in %s", secret, place)
			}
		}
	}
}

// Sleeper returns a command that sleeps for longer than any test, under a name
// that Sleepers knows.
func (w *World) Sleeper() string { return "bash -c 'exec -a \"$0/sleeper\" sleep 900' " + w.Root }

// Sleepers counts the live processes that Sleeper has started.
func (w *World) Sleepers() (n int) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline") // The pattern is well formed.
	for _, file := range files {
		if line, err := os.ReadFile(file); err == nil && bytes.HasPrefix(line, []byte(w.at("sleeper"))) {
			n++
		}
	}
	return n
}
