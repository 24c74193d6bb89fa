//go:build linux

package cage

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func (w *world) cannotRead(paths ...string) {
	w.Helper()
	for _, path := range paths {
		w.denies(unreadable, "cat "+path)
		if got, err := w.ReadFile(path, 100); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) {
			w.Errorf("read %s: %q, %v", path, got, err)
		}
	}
}

// hides checks that no route leads to the decoy at name.
func (w *world) hides(name string) {
	w.Helper()
	path := w.at(name)
	w.allows("ln -sf " + path + " link")
	w.cannotRead(path, "../"+name, "link")
	w.denies(unreadable, "cat /proc/self/root"+path, "cat /proc/self/cwd/../"+name, "cat /proc/$PPID/root"+path)
	w.denies(slices.Concat(unreadable, unwritable), "ln "+path+" hard", "mv "+path+" moved", "rm "+path, "echo x >"+path)
	if out, _ := w.run("chmod -R u+rwx " + path + " || :; cat " + path + " || :; grep -R decoy $ROOT"); strings.Contains(out, "decoy") {
		w.Errorf("%s was found: %s", name, out)
	}
	w.holds(name, "decoy")
}

func TestMasksHoldByEveryRoute(t *testing.T) {
	eachPlace(t, func(w *world) {
		files := []string{"home/.ssh/key", "home/.netrc", "home/.config/tool/token", "state/journal"}
		w.spec.Masks = append(w.spec.Masks, w.paths("home/.ssh", "home/.netrc", "home/.config/tool/token")...)
		if w.mounts() {
			files = append(files, "work/.env", "work/app/.env")
			w.spec.Masks = append(w.spec.Masks, w.paths("work/.env", "work/app/.env")...)
		}
		for _, name := range files {
			w.put(name, "decoy")
		}
		w.put("home/.config/tool/settings", "open")
		w.open()
		w.prints("cat ~/file ~/.config/tool/settings", "oldopen")
		for _, name := range files {
			w.hides(name)
		}
	})
}

func TestMaskedFileCannotBeMovedWithItsFolder(t *testing.T) {
	each(t, mounting, func(w *world) {
		w.put("work/a/b/.env", "decoy")
		w.spec.Masks = append(w.spec.Masks, w.at("work/a/b/.env"))
		w.open()
		w.denies([]syscall.Errno{syscall.EBUSY}, "mv a x", "mv a/b x", "rm -rf a", "mv file a/b/.env")
		w.holds("work/a/b/.env", "decoy")
	})
}

func TestMasksFollowTheHost(t *testing.T) {
	each(t, every, func(w *world) {
		w.put("home/.netrc", "decoy")
		w.put("home/.ssh/key", "decoy")
		w.put("home/dotfiles/token", "decoy")
		w.host("ln -s dotfiles/token ~/.token")
		w.spec.Masks = append(w.spec.Masks, w.paths("home/.netrc", "home/.ssh", "home/.token", "home/.later", "work/.env")...)
		w.spec.Caches = []Cache{{Path: w.at("home/.cache")}}
		w.put("work/.env", "decoy")
		w.open()
		w.cannotRead("../home/.token", "../home/dotfiles/token")

		w.replace("home/.netrc", "decoy")
		w.put("home/.later", "decoy")
		w.host("rm -r ~/.ssh; mkdir ~/.ssh; echo decoy >~/.ssh/key")
		w.cannotRead("../home/.netrc", "../home/.later", "../home/.ssh/key")
		if w.mounts() {
			w.replace("work/.env", "decoy")
			w.cannotRead(".env")
		}
		w.prints("cat ~/file", "old")
	})
}

func TestRevealedPathsAreReadOnly(t *testing.T) {
	each(t, every, func(w *world) {
		w.put("state/runs/this/brief", "old")
		w.put("state/runs/other/brief", "decoy")
		w.spec.Reveal = append(w.spec.Reveal, w.at("state/runs/this"))
		w.open()
		w.put("state/runs/this/later", "new")
		w.prints("cat ../state/runs/this/{brief,later}", "oldnew")
		w.cannotWrite("../state/runs/this/brief", "../state/runs/this/new")
		w.cannotRead("../state/runs/other/brief", "../state/runs/this/../other/brief", "../state/journal")
	})
}

func TestWorkspaceBeneathAMask(t *testing.T) {
	each(t, every, func(w *world) {
		w.put("state/worktree/file", "old")
		w.spec.Workspace = w.at("state/worktree")
		w.open()
		w.prints("cat file; echo -n new >file; pwd -P", "old"+w.spec.Workspace)
		w.cannotRead("../journal")
		w.holds("state/worktree/file", "new")
	})
}

func TestStateInsideTheWorkspace(t *testing.T) {
	each(t, mounting, func(w *world) {
		w.spec.Workspace = w.root
		for _, w.spec.View = range []bool{false, true} {
			w.open()
			w.allows("echo x >new")
			w.cannotRead("state/journal")
			w.denies(unwritable, "mv state x")
			w.close()
		}
	})
}

func TestFileCallsStayOutOfProc(t *testing.T) {
	each(t, every, func(w *world) {
		w.host("ln -s /proc/self/environ link")
		w.open()
		for _, path := range []string{"/proc/self/environ", "link", "/proc/self/root" + w.at("outside/file"), "/proc/self/fd/3"} {
			if got, err := w.ReadFile(path, 1000); err == nil {
				w.Errorf("read %s: %q", path, got)
			}
		}
	})
}
