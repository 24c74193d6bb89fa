//go:build linux

package gate

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"testing"
	"time"
)

func TestChangeFollowsNoLink(t *testing.T) {
	w := newWorld(t, "", t.TempDir())
	w.bare("for n in a b c; do ln -s ../outside $n; done; ln -s ../outside/file link; mkdir -p d/e locked; chmod 500 locked; echo >" + Draft)
	must(w, w.theGate().Change(w.thread, Restore, "all", w.Workspace, func(f Folder) error {
		if got := recorded[Intent](w); !slices.Equal(got, []Intent{{Restore, "all"}}) {
			w.Errorf("%+v", got)
		}
		return errors.Join(
			f.Put("a/file", 0o600, []byte("new")), f.Remove("b/file"), f.RemoveAll("c/file"), f.Put("link", 0o755, []byte("new")),
			f.Remove("d"), f.Put("d/e", fs.ModeSymlink, []byte("target")), f.Put("locked/file", 0o644, nil))
	}))
	w.holds("outside/file", "old")
	const want = "a d\na/file f\nb l\nc l\nd d\nd/e l\nfile f\nlink f\nlocked d\nlocked/file f\n600\n755\n"
	if got := w.bare(`find . -mindepth 1 -printf '%P %y\n' | sort; stat -c %a a/file link`); got != want {
		w.Errorf("the workspace holds\n%s", got)
	}
}

func TestMemosExpire(t *testing.T) {
	g := newWorld(t, "", t.TempDir()).theGate()
	g.Remember("key", []byte("memo"))
	if string(g.Recall("key", time.Hour)) != "memo" || g.Recall("other", time.Hour) != nil || g.Recall("key", -time.Hour) != nil {
		t.Error("recalled the wrong memos")
	}
}

func TestGitRunsNothingOfTheRepository(t *testing.T) {
	w := newWorld(t, "", t.TempDir())
	git := w.theGate().Git(w.Workspace)
	if _, err := git.Run(t.Context(), nil, "rev-parse"); !errors.Is(err, ErrNoGit) {
		t.Error(err)
	}
	w.bare(`git init -q; echo '* filter=x' >.gitattributes
		printf '#!/bin/sh\necho >../outside/ran; cat' >.git/hooks/post-index-change; chmod +x .git/hooks/post-index-change
		for key in filter.x.clean core.fsmonitor; do git config $key .git/hooks/post-index-change; done; git config filter.x.required true`)
	_, err := git.Unfiltered(t.Context(), nil, "add", "file")
	must(t, err)
	w.holds("outside/ran", "")
	w.bare("git add .gitattributes </dev/null")
	w.holds("outside/ran", "\n")
	if _, err := git.Run(t.Context(), nil, "config", "no.such"); !Negative(err) {
		t.Error(err)
	}
}

func TestEdit(t *testing.T) {
	environ := []string{"PATH=" + os.Getenv("PATH"), "EDITOR=sed -i s/old/new/"}
	if got, err := Edit(t.Context(), environ, "a b.md", []byte("old")); string(got) != "new" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
	if _, err := Edit(t.Context(), append(environ, "VISUAL=false"), "a", nil); err == nil {
		t.Error("an editor failed unnoticed")
	}
}
