//go:build linux

package gate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"testing"

	"pawl/internal/gate/internal/gatetest"
)

func TestAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	gatetest.AgainAsUser(t, "^TestToolchains$") // They are installed for the present user.
}

func TestBasicPath(t *testing.T) {
	t.Parallel()
	for _, backend := range backends {
		for _, base := range []string{"/tmp", "/var/tmp", "/dev/shm"} {
			for _, view := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s in %s, view %v", backend, base, view), func(t *testing.T) {
					t.Parallel()
					basicPath(newWorld(t, backend, base), view)
				})
			}
		}
	}
}

func basicPath(w *world, view bool) {
	w.put("work/.git/config", "old")
	w.put("work/.env", "TOKEN=decoy")
	w.put("home/.ssh/id", "decoy")
	w.put("home/.cache/warm", "host")
	fence := Fence{View: view, ReadOnly: []string{w.at("work/.git")}, Secret: []string{w.at("work/.env")}}
	d := w.open(fence)
	d.prints("cat file .git/config "+w.RunDir+"/brief; echo -n ran >ran", "oldoldold")
	d.fails("cat ~/.ssh/id", denied)
	d.fails("cat "+w.Places.State+"/journal.db", denied)
	d.fails("echo >"+w.RunDir+"/brief", denied, readOnly)
	d.fails("echo >~/new", denied, readOnly)

	must(w, d.Write("new/file", []byte("written")))
	if got, err := d.Read("new/file", 7); err != nil || string(got) != "written" {
		w.Errorf("read %q, %v", got, err)
	}
	if _, err := d.Read("new/file", 6); !errors.Is(err, ErrTooLarge) {
		w.Errorf("read past the limit: %v", err)
	}
	if names, err := d.List("."); !slices.Equal(names, []string{".env", ".git/", "file", "new/", "ran"}) {
		w.Errorf("listed %q, %v", names, err)
	}

	temp, inside := d.Temp()
	must(w, temp.Put("kit/in", 0o600, []byte("in")))
	d.prints("cat "+inside+"/kit/in; echo -n out >$TMPDIR/out", "in")
	if got, err := fs.ReadFile(temp.FS(), "out"); string(got) != "out" {
		w.Errorf("the temporary file = %q, %v", got, err)
	}

	if view {
		must(w, errors.Join(d.View().Put("laid/over", 0o644, []byte("laid")), d.View().Touch("file"), d.View().RemoveAll("new")))
		d.prints("cat laid/over; test ! -e new", "laid")
		if got, err := fs.ReadFile(d.View().FS(), "ran"); string(got) != "ran" {
			w.Errorf("the view's file = %q, %v", got, err)
		}
		w.holds("work/ran", "")
		w.holds("work/laid/over", "")
	} else {
		w.holds("work/ran", "ran")
		w.holds("work/new/file", "written")
	}

	const cache = `"${XDG_CACHE_HOME:-$HOME/.cache}"`
	d.prints("echo -n seed >"+cache+"/seed", "")
	must(w, d.CloseWarm())
	for range 2 {
		d = w.open(fence)
		d.prints("cat "+cache+"/seed; echo poison >"+cache+"/seed", "seed")
		must(w, d.CloseWarm())
	}
	w.holds("home/.cache/seed", "")
	must(w, w.gate.Close())
	if left, _ := os.ReadDir(w.Places.State + "/scratch"); len(left) > 0 {
		w.Errorf("left behind: %v", left)
	}
}

func TestUnknownBackend(t *testing.T) {
	w := newWorld(t, "none", "/var/tmp")
	if _, err := New(w.Authority, w.secrets); err == nil {
		t.Error("a gate opened without a cage")
	}
}

func TestEnvironmentIsAllowListed(t *testing.T) {
	each(t, func(w *world) {
		w.Environ = append(w.Environ, "ANTHROPIC_API_KEY=decoy", "SSH_AUTH_SOCK=decoy", "CARGO_REGISTRY_TOKEN=decoy", "UNKNOWN=decoy",
			"PIP_INDEX_URL=https://user:decoy@mirror.test/", "GOFLAGS=-race", "DATABASE_URL=granted", "PAGER=less")
		w.allow("env=DATABASE_URL")
		d := w.open(Fence{})
		d.prints("echo $GOFLAGS $DATABASE_URL $PAGER $PIP_INDEX_URL", "-race granted cat https://mirror.test/")
		d.prints("{ env; cat /proc/$PPID/environ /proc/$$/environ 2>&1 || :; } | grep -ac decoy || :", "0")
		d.fails(fmt.Sprintf("cat /proc/%d/environ", os.Getpid()), denied, "No such file")
	})
}

func TestPathGrants(t *testing.T) {
	each(t, func(w *world) {
		for _, name := range []string{"home/.aws/credentials", "home/.ssh/id", "home/dotfiles/netrc", "work/.env", "work/.env.other", "private/file"} {
			w.put(name, "decoy")
		}
		w.bare("ln -s dotfiles/netrc ~/.netrc; ln -s outside ../link; ln -s home/.local/state/pawl ../state")
		w.Masks = []string{w.at("private")}
		w.allow("read=~/.aws", "read=~/.netrc", "read=work/.env", "read=state/journal.db", "write=link", "write=state/runs")
		d := w.open(Fence{Secret: []string{w.at("work/.env"), w.at("work/.env.other")}})
		d.prints("cat ~/.aws/credentials ~/.netrc .env; echo -n new >../outside/file", "decoydecoydecoy")
		w.holds("outside/file", "new")
		for _, script := range []string{"cat ~/.ssh/id", "cat ../private/file", "cat ../state/journal.db", "echo >~/.aws/credentials", "echo >../state/runs/new"} {
			d.fails(script, denied, readOnly)
		}
		if w.mounts() {
			d.fails("cat .env.other", denied)
			d.fails("echo >.env", readOnly)
		}
	})
}

func TestRoleCannotRedirectAGrant(t *testing.T) {
	each(t, func(w *world) {
		w.put("home/.ssh/id", "decoy")
		w.allow("write=outside", "write=outside/w", "read=outside/r", "write=work/w", "read=work/r")
		w.open(Fence{}).prints("for d in . ../outside; do ln -s ~ $d/w; ln -s ~/.ssh $d/r; done", "")
		for range 2 {
			d := w.open(Fence{})
			d.fails("cat ~/.ssh/id", denied)
			d.fails("echo >~/new", denied, readOnly)
			must(w, d.Close())
			w.gate = nil // As after a resume.
		}
	})
}

func TestMaskedSettingsGetAStandIn(t *testing.T) {
	each(t, func(w *world) {
		w.put("home/.npmrc", "registry=https://mirror.test/\n//mirror.test/:_authToken=decoy")
		d := w.open(Fence{})
		d.fails("cat ~/.npmrc", denied)
		d.prints("echo $NPM_CONFIG_REGISTRY $NPM_CONFIG_USERCONFIG", "https://mirror.test/ /dev/null")
		must(w, d.Close())
		w.gate = nil
		w.allow("read=~/.npmrc")
		w.open(Fence{}).prints("grep -c decoy ${NPM_CONFIG_USERCONFIG:-~/.npmrc}", "1")
	})
}

func TestProbeAgreesWithGuardsWorkspace(t *testing.T) {
	each(t, func(w *world) {
		w.open(Fence{})
		guards, err := w.gate.GuardsWorkspace(w.Context(), Fence{})
		must(w, err)
		findings, err := w.gate.Probe(w.Context())
		must(w, err)
		holds := map[string]bool{}
		for _, f := range findings {
			holds[f.Name] = f.Holds
		}
		if guards != w.mounts() || holds["git"] != guards || !holds["workspace"] || !holds["writes"] || !holds["credentials"] {
			w.Errorf("guards %v, with %+v", guards, findings)
		}
	})
}

func TestAwkwardLayouts(t *testing.T) {
	t.Parallel()
	home := func(w *world, name string) {
		w.Places.Home, w.Environ = w.at(name), append(w.Environ, "HOME="+w.at(name))
	}
	for name, arrange := range map[string]func(*world){
		"workspace in a cache":   func(w *world) { w.Workspace = w.at("home/.cache/work") },
		"workspace in the state": func(w *world) { w.Workspace = w.Places.State + "/worktrees/work" },
		"state in a cache":       func(w *world) { w.Places.State = w.at("home/.cache/pawl") },
		"home in the workspace":  func(w *world) { home(w, "work/home") },
		"no home":                func(w *world) { home(w, "missing") },
		"linked home": func(w *world) {
			w.bare("ln -s home ../link")
			home(w, "link")
			w.Places.State = w.at("link/.local/state/pawl")
		},
		"odd names": func(w *world) { w.Workspace, w.Places.State = w.at("a b,c:d\\\n\xff"), w.at("e f,g:h\\") },
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(w *world) {
				arrange(w)
				w.put("home/.cache/warm", "")
				must(w, errors.Join(os.MkdirAll(w.Workspace, 0o700), os.MkdirAll(w.Places.State, 0o700), os.WriteFile(w.Places.State+"/private", nil, 0o600)))
				w.Environ = append(w.Environ, "STATE="+w.Places.State)
				w.allow("env=STATE")
				for i, view := range []bool{true, false, true} {
					d := w.open(Fence{View: view})
					d.prints(`c=${XDG_CACHE_HOME:-~/.cache}; mkdir -p "$c"; echo >"$c/new"; echo >>count; wc -l <count`, fmt.Sprint(1+i/2))
					d.fails(`cat "$STATE/private"`, denied)
					must(w, d.CloseWarm())
				}
				w.holds("home/.cache/new", "")
			})
		})
	}
}
