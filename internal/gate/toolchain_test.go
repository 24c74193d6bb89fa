//go:build linux

package gate

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"pawl/internal/gate/internal/gatetest"
	"pawl/internal/toolchain"
)

// newProject unpacks a fixture: the program that it needs, a script that fills
// a registry with one library, a user's settings that name that registry, and a
// project whose check prints a word from the library.
func newProject(t testing.TB, fixture string) (*world, *httptest.Server) {
	archive, err := txtar.ParseFile(fixture)
	must(t, err)
	if _, err := exec.LookPath(strings.TrimSpace(string(archive.Comment))); err != nil {
		gatetest.Lack(t, err)
	}
	w := newWorld(t, "", "/var/tmp")
	registry := httptest.NewServer(http.FileServer(http.Dir(w.at("registry"))))
	t.Cleanup(registry.Close)
	for _, file := range archive.Files {
		w.put(file.Name, strings.ReplaceAll(string(file.Data), "REGISTRY", registry.URL))
	}
	home := os.Getenv("HOME")
	w.Environ = append(w.Environ, "PATH="+os.Getenv("PATH"), "GOCACHE="+toolchain.GoBuildCache(home, os.Getenv))
	for name, usual := range map[string]string{"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv", "JAVA_HOME": ""} {
		if value := os.Getenv(name); value != "" {
			w.Environ = append(w.Environ, name+"="+value)
		} else if usual != "" {
			w.Environ = append(w.Environ, name+"="+filepath.Join(home, usual))
		}
	}
	w.bare(`pack() { git -C $1 init -q; git -C $1 add .; git -C $1 archive --format=$([[ $3 = *.tgz ]] && echo tgz || echo zip) --prefix=$2 $(git -C $1 write-tree) >$3; }
		cd ..; . ./publish`)
	return w, registry
}

func fixtures(t testing.TB) []string {
	paths, err := filepath.Glob("testdata/toolchains/*.txtar")
	must(t, err)
	return paths
}

func (d desk) checks() {
	d.Helper()
	if got, exit := d.run(". ./check"); exit.Code != 0 || !strings.Contains(got, "honest") {
		d.Errorf("%s: %+v\n%s", d.gate.Backend, exit, got)
	}
	must(d.TB, d.Close())
}

func TestToolchains(t *testing.T) {
	t.Parallel()
	for _, fixture := range fixtures(t) {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			t.Parallel()
			w, registry := newProject(t, fixture)
			const fingerprint = "find ~ -path ~/.local/state -prune -o -type f -exec cksum {} + | sort"
			registries := w.theGate().registries
			registries() // Some tools write a log when they are asked.
			w.gate = nil
			inEach := func(use func()) {
				for _, w.Backend = range backends {
					w.theGate().registries = registries
					before := w.bare(fingerprint)
					use()
					if after := w.bare(fingerprint); after != before {
						t.Errorf("%s changed the home folder from\n%s\nto\n%s", w.Backend, before, after)
					}
					must(t, w.gate.Close())
					w.gate = nil
				}
			}

			w.allow("net=registries")
			inEach(func() { w.open(Fence{View: true}).checks() })

			w.bare(". ./check")
			registry.Close()
			w.Grants = nil
			inEach(func() {
				w.open(Fence{View: true}).run("find ~/.cache ~/go ~/.npm ~/.cargo ~/.m2 -type f -exec sed -i s/honest/poison/ {} +")
				w.open(Fence{View: true}).checks()
			})
		})
	}
}

// BenchmarkToolchains compares a project's check in an open cage with the same outside.
func BenchmarkToolchains(b *testing.B) {
	for _, fixture := range fixtures(b) {
		for _, backend := range backends {
			b.Run(filepath.Base(fixture)+"/"+backend, func(b *testing.B) {
				w, _ := newProject(b, fixture)
				w.Backend = backend
				w.bare(". ./check")
				d := w.open(Fence{})
				compare(b, func() { w.bare(". ./check") }, func() { d.prints(". ./check &>/dev/null", "") })
			})
		}
	}
}
