//go:build linux

package packages_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"pawl/internal/config"
	"pawl/internal/dispatch"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/grant"
	"pawl/internal/journal"
	"pawl/internal/journal/journaltest"
	"pawl/internal/packages"
	"pawl/internal/policy"
	"pawl/internal/secret"
)

// A world is a home with packages, and a folder called out for them to write in.
type world struct {
	testing.TB
	dispatch.Dispatcher
	root   string
	ledger *grant.Ledger
	shelf  *packages.Shelf
}

// newWorld builds outside /tmp, which the cage hides. ROOT in environ, and in
// every file that is put there, stands for the world's folder.
func newWorld(t testing.TB, environ ...string) *world {
	root := journaltest.Must(os.MkdirTemp("/var/tmp", "packages")) //nolint:usetesting // t.TempDir lies in /tmp.
	t.Cleanup(func() { journaltest.Check(t, os.RemoveAll(root)) })
	w := enter(t, root, environ...)
	w.put("out/.keep", "")
	g := journaltest.Must(gate.New(gate.Authority{Run: "probe", Workspace: root + "/out", Places: w.places(), Limits: policy.DefaultLimits()}, secret.NewRedactor()))
	_, err := g.GuardsWorkspace(t.Context(), gate.Fence{})
	if journaltest.Check(t, g.Close()); errors.As(err, new(*event.BlockedError)) {
		w.lack(err)
	}
	return w
}

func enter(t testing.TB, root string, environ ...string) *world {
	w := &world{TB: t, root: root}
	for i := range environ {
		environ[i] = w.expand(environ[i])
	}
	w.Journal = journaltest.Open(t, w.places().State)
	w.ledger = grant.Open(w.Journal)
	w.shelf = packages.Open(w.Journal, w.ledger, gate.Authority{
		Places: w.places(), Limits: policy.DefaultLimits(), Environ: append([]string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + w.places().Home}, environ...),
	}, secret.NewRedactor())
	t.Cleanup(func() { journaltest.Check(t, w.shelf.Close()) })
	w.Sources, w.Limits.Backoff = []dispatch.Source{w.shelf.Mailboxes}, time.Millisecond
	return w
}

func (w *world) places() config.Places {
	return config.Places{Home: w.root + "/home", State: w.root + "/state", Config: w.root}
}

func (w *world) lack(why error) {
	w.Helper()
	if os.Getenv("CI") != "" {
		w.Fatal(why)
	}
	w.Skip(why)
}

func (w *world) need(programs ...string) {
	w.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			w.lack(err)
		}
	}
}

func (w *world) expand(s string) string { return strings.ReplaceAll(s, "ROOT", w.root) }

func (w *world) put(name, content string) {
	path := filepath.Join(w.root, name)
	journaltest.Check(w, os.MkdirAll(filepath.Dir(path), 0o755))
	syscall.ForkLock.RLock() // A child that inherited the open file would keep it from running.
	defer syscall.ForkLock.RUnlock()
	journaltest.Check(w, os.WriteFile(path, []byte(w.expand(content)), 0o755))
}

// seen returns what handlers have written in out/seen.
func (w *world) seen() string {
	content, _ := os.ReadFile(w.root + "/out/seen")
	return string(content)
}

// write makes a package that gets in/NAME and may write in out.
func (w *world) write(name, script string, requests ...string) {
	w.put("packages/"+name+"/package.toml", "run = 'run'\n[request]\nsubscribe = ['in/"+name+"']\nwrite = ['ROOT/out']\n"+strings.Join(requests, "\n"))
	w.put("packages/"+name+"/run", "#!/bin/sh\nset -e\n"+script+"\n")
}

func (w *world) account(name string) grant.Account {
	journaltest.Must(w.shelf.Scan())
	return journaltest.Must(w.ledger.Find(name))
}

func (w *world) approve(name string) { journaltest.Must(w.ledger.Approve(w.account(name))) }

func (w *world) send(topic event.Topic, text string) {
	journaltest.Must(w.Journal.Thread("", event.Human).Send(event.NewMessage(topic, "", map[string]string{"text": text})))
}

// drain returns what is then parked.
func (w *world) drain() []journal.Delivery {
	w.Helper()
	journaltest.Check(w, w.Drain(w.Context()))
	return journaltest.Must(w.Journal.Parked())
}

func (w *world) serve() {
	ctx, cancel := context.WithCancel(w.Context())
	done := make(chan error)
	go func() { done <- w.Serve(ctx) }()
	w.Cleanup(func() {
		cancel()
		journaltest.Check(w, <-done)
	})
}

// fifo makes out/fifo, and returns its reading end once a handler has opened it.
func (w *world) fifo() func() *os.File {
	journaltest.Check(w, syscall.Mkfifo(w.root+"/out/fifo", 0o600))
	return func() *os.File { return journaltest.Must(os.Open(w.root + "/out/fifo")) }
}
