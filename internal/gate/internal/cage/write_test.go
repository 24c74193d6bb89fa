//go:build linux

package cage

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"testing"
)

func (w *world) cannotWrite(paths ...string) {
	w.Helper()
	for _, path := range paths {
		w.denies(unwritable, "echo x >"+path)
		if err := w.WriteFile(path, []byte("x")); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EROFS) {
			w.Errorf("write %s: %v", path, err)
		}
	}
}

func TestWritesStayInside(t *testing.T) {
	each(t, append(every, kind{"namespaces-alone", Namespaces, -1}), func(w *world) {
		w.open()
		w.allows("mkdir -p a/b; echo x >a/b/c; mv a/b .; ln b/c d; chmod 700 d; truncate -s0 d; rm -r a b d", `cp file "$TMPDIR"; mv "$TMPDIR/file" moved`)
		w.prints("cat ../outside/file; ln -s ../outside link", "old")
		w.cannotWrite("../outside/file", "../outside/new", "../new", "link/file", "../home/.bashrc")
		w.denies(unwritable,
			"rm ../outside/file", "mv ../outside/file .", "mkdir ../outside/d", "ln -s x ../outside/l", "ln ../outside/file hard",
			"truncate -s0 ../outside/file", "mv ../work ../away", "echo x >/proc/self/root$ROOT/outside/file",
			"exec 5<../outside/file; echo x >/proc/self/fd/5")
		if w.Protections().ReadOnly {
			w.denies(unwritable, "chmod 0 ../outside/file", "touch -c -d @0 ../outside/file")
		}
		w.holds("outside/file", "old")
		w.holds("work/moved", "old")
	})
}

func TestFIFOOutside(t *testing.T) {
	each(t, every, func(w *world) {
		w.host("mkfifo fifo ../outside/fifo")
		w.open()
		w.allows(": <>fifo")
		w.denies(forbidden, ": <>../outside/fifo")
	})
}

func TestGrantedWrites(t *testing.T) {
	each(t, every, func(w *world) {
		w.put("granted/secret", "decoy")
		w.put("granted/sub/file", "old")
		w.spec.Write = w.paths("granted", "home/file", "missing")
		w.spec.Masks = append(w.spec.Masks, w.at("granted/secret"))
		w.open()
		w.allows("echo -n new >../granted/sub/new", "echo -n x >../home/file")
		must(w, w.WriteFile("../home/file", []byte("new")))
		w.cannotWrite("../home/other", "../granted/secret", "../missing")
		w.denies(forbidden, "cat ../granted/secret")
		w.holds("granted/sub/new", "new")
		w.holds("home/file", "new")
	})
}

func TestTemporaryFolderIsPrivate(t *testing.T) {
	each(t, every, func(w *world) {
		other := newWorld(w.TB, kind{}, "/tmp")
		w.open()
		w.denies(unreadable, "cat "+other.at("outside/file"))
		w.allows(`echo -n new >"$(mktemp)"; echo -n new >"$TMPDIR/a"`)
		if w.mounts() {
			w.allows("mkdir -p " + other.at("outside") + "; echo new >" + other.at("outside/file"))
		}
		other.holds("outside/file", "old")
		w.holds("state/cage/tmp/a", "new")
	})
}

func TestReadOnlyPaths(t *testing.T) {
	each(t, mounting, func(w *world) {
		w.put("work/a/b/big", "old")
		w.put("work/a/b/other", "old")
		w.put("work/.git/config", "old")
		w.spec.ReadOnly = w.paths("work/.git", "work/a/b/big", "work/later")
		w.open()
		w.cannotWrite(".git/config", ".git/commondir", "a/b/big")
		w.denies(unwritable, "mv .git x", "rm -r .git", "rm a/b/big", "mv a x", "mv a/b x", "mv file a/b/big", "ln a/b/big x", "chmod 0 a/b/big")
		w.allows("ln a/b/other hard; mv a/b/other .; echo >a/b/new")

		w.replace("work/a/b/big", "new")
		w.put("work/later", "new")
		w.host("mv .git old.git; cp -r old.git .git; mv a old; cp -r old a")
		w.cannotWrite(".git/config", "a/b/big", "later")
		w.denies(unwritable, "mv a x")
		w.holds("work/a/b/big", "new")
	})
}

const gitSetup = `git config --global user.name Test; git config --global user.email test@example.invalid
	git config --global protocol.file.allow always; git config --global init.defaultBranch main
	repo() { git init -q "$1"; echo old >"$1/file"; git -C "$1" add .; git -C "$1" commit -qm first; }; `

func TestWorktreeWithSubmodule(t *testing.T) {
	eachPlace(t, func(w *world) {
		w.need("git")
		w.host(gitSetup + `rm file; cd ..; repo lib; repo main; git -C main submodule -q add ../lib lib; git -C main commit -qm second
			git -C main worktree add -q ../work; git -C work submodule -q update --init`)
		w.spec.ReadOnly = w.paths("main/.git", "work/.git", "work/lib/.git")
		for _, w.spec.View = range []bool{true, false} {
			w.open()
			w.prints("git status --short; git log -1 --format=%s; git -C lib log --format=%s", "second\nfirst")
			w.prints("echo new >file; git diff --name-only", "file")
			if w.Dir() == w.spec.Workspace { // The submodule's own settings name its place.
				w.prints("echo new >lib/file; git -C lib diff --name-only", "file")
			}
			w.denies(unwritable, "git commit -am third", "git -C lib tag third", "git config core.hooksPath .")
			if w.mounts() {
				w.cannotWrite(".git", "lib/.git")
			}
			w.close()
		}
	})
}

func TestViewIsThrownAway(t *testing.T) {
	each(t, every, func(w *world) {
		w.put("work/dir/file", "old")
		w.put("work/gone/file", "old")
		w.put("work/.env", "decoy")
		w.spec.View, w.spec.Masks = true, append(w.spec.Masks, w.at("work/.env"))
		w.open()
		w.prints("echo new >file; mv dir moved; rm -r gone; mkdir gone; cat file moved/file; ls gone", "new\nold")
		w.denies(forbidden, "cat .env", "cat $ROOT/work/.env", "cat ../state/journal")
		w.prints("cat ../outside/file", "old")
		w.cannotWrite("../outside/file", "../new")
		if w.mounts() != (w.Dir() == w.at("work")) {
			w.Errorf("the view is at %s", w.Dir())
		}
		if !w.mounts() {
			w.cannotWrite(w.at("work/file"))
		}
		w.close()
		w.holds("work/file", "old")
		w.holds("work/dir/file", "old")
		w.holds("work/gone/file", "old")
		w.lacks("work/moved")
	})
}

func TestACopyHidesItsOriginal(t *testing.T) {
	eachPlace(t, func(w *world) {
		for _, name := range []string{"file", "cache/file", "shut/file", ".env"} {
			w.put("state/project/"+name, "old")
		}
		original := w.at("state/project")
		must(w, os.Chmod(original+"/shut", 0o300))
		w.spec.Copy, w.spec.Caches = original, []Cache{{Path: original + "/cache"}}
		w.spec.Masks, w.spec.Reveal = append(w.spec.Masks, original+"/.env"), append(w.spec.Reveal, original+"/file")
		w.open()
		w.put("state/project/file", "live")
		w.put("state/project/cache/file", "live")
		must(w, w.View().WriteFile("laid", []byte("laid"), 0o644))
		w.prints("cd "+w.Copy()+"; cat file cache/file laid", "oldoldlaid")
		w.allows("! cat " + original + "/{file,cache/file} | grep live")
		w.cannotRead(w.Copy()+"/.env", w.Copy()+"/shut/file")
		w.cannotWrite(w.Copy()+"/file", w.Copy()+"/new", w.Copy()+"/cache/new")
	})
}

func TestCachesCannotBePoisoned(t *testing.T) {
	each(t, every, func(w *world) {
		w.put("home/.cache/warm", "host")
		w.put("home/.cache/token", "decoy")
		w.spec.Masks = append(w.spec.Masks, w.at("home/.cache/token"))
		w.spec.Caches = []Cache{{Path: w.at("home/.cache"), Redirect: "OLD"}, {Path: w.at("home/go/pkg"), Redirect: "NEW"}}
		const at = `: "${OLD:=$HOME/.cache}" "${NEW:=$HOME/go/pkg}"; `
		w.open()
		w.prints(at+`cat ~/.cache/warm ~/file; mkdir -p $NEW; echo -n 1 >$OLD/seed; echo -n 2 >$NEW/seed`, "hostold")
		w.denies(forbidden, "cat ~/.cache/token")
		w.cannotWrite("../home/file", "../home/new")
		w.spec.Seed = w.at("state/seed")
		must(w, w.SaveCaches(w.spec.Seed))
		w.close()
		for range 2 {
			w.open()
			w.prints(at+`cat ~/.cache/warm $OLD/seed $NEW/seed; echo poison | tee $OLD/warm $OLD/seed >$NEW/seed`, "host12")
			w.denies(forbidden, "cat ~/.cache/token")
			w.close()
		}
		w.holds("home/.cache/warm", "host")
		w.lacks("home/.cache/seed")
		w.lacks("home/go")
	})
}

func TestACacheThatHoldsTheSeedStaysWarm(t *testing.T) {
	each(t, mounting, func(w *world) {
		w.put("home/.cache/warm", "host")
		w.spec.Scratch, w.spec.Masks = w.at("home/.cache/state/cage"), w.paths("home/.cache/state")
		w.spec.Caches = []Cache{{Path: w.at("home/.cache"), Redirect: "MOVED"}}
		w.open()
		w.allows("mkdir ~/.cache/built; echo -n seed >~/.cache/built/file")
		w.spec.Seed = w.at("home/.cache/state/seed")
		must(w, w.SaveCaches(w.spec.Seed))
		w.close()
		for range 2 {
			w.open()
			w.prints(`cd ${MOVED:-~/.cache}; cat warm built/file; echo poison | tee warm >built/file`, "hostseed")
			w.denies(forbidden, "ls ~/.cache/state")
			w.close()
		}
	})
}

func TestWriteFileKeepsWhatItShould(t *testing.T) {
	each(t, every, func(w *world) {
		w.host("chmod 750 file; ln -s file link; mkfifo fifo; echo >locked; chmod 444 locked")
		w.open()
		must(w, w.WriteFile("link", []byte("new")))
		w.prints("stat -c %a file; readlink link; cat file", "750\nfile\nnew")
		must(w, w.WriteFile("a/b/\xff", nil))
		for path, want := range map[string]error{"a": syscall.EISDIR, "file/x": syscall.ENOTDIR, "fifo": fs.ErrPermission, "locked": fs.ErrPermission} {
			if err := w.WriteFile(path, nil); !errors.Is(err, want) {
				w.Errorf("write %s: %v; want %v", path, err, want)
			}
		}
		for path, want := range map[string]error{"a": syscall.EISDIR, "missing": fs.ErrNotExist, "fifo": fs.ErrPermission, "/dev/zero": fs.ErrPermission} {
			if _, err := w.ReadFile(path, 10); !errors.Is(err, want) {
				w.Errorf("read %s: %v; want %v", path, err, want)
			}
		}
		w.prints("ls -A | xargs", "a fifo file link locked")
	})
}

// Containers often run as root on a folder that another user owns.
func TestRootInAnotherUsersWorkspace(t *testing.T) {
	if os.Geteuid() != 0 {
		return
	}
	each(t, every, func(w *world) {
		w.put("home/key", "decoy")
		w.put("home/keys/key", "decoy")
		w.host("chown -R 1234:1234 .")
		w.spec.Masks = append(w.spec.Masks, w.paths("home/key", "home/keys")...)
		w.open()
		w.allows("echo x >file; mkdir new")
		must(w, w.WriteFile("file", []byte("new")))
		w.prints("stat -c %u file", "1234")
		w.cannotWrite("../outside/file")
		w.cannotRead("../home/key", "../home/keys/key", "../state/journal")
	})
}
