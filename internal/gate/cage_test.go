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
	gatetest.AgainAsUser(t, ".")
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
