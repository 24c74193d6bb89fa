package workspace

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pawl/internal/event"
	"pawl/internal/tree"
)

// dirty has one of each kind of uncommitted work.
const dirty = committed + `
echo staged >>b.txt; git add b.txt; echo unstaged >>b.txt
sed -i s/^1$/one/ src/a.txt; echo notes >notes.txt; echo ignored >run.log
`

// A layout is a kind of workspace. In each, the file mine is uncommitted work
// and clean is any other.
type layout struct {
	name, script, dir                    string
	mine, clean                          tree.Path
	staged, unstaged, untracked, ignored string
}

var layouts = []layout{
	{name: "dirty", script: dirty, mine: "b.txt", clean: ".gitignore", staged: "b.txt", unstaged: "b.txt src/a.txt", untracked: "notes.txt", ignored: "run.log"},
	{name: "no git", script: `echo a >a; echo b >b; echo '*.log' >.gitignore; echo c >c.log`, mine: "a", clean: "b", ignored: "c.log"},
	{name: "no commit", script: `git init -q; echo a >a; echo b >b; git add a`, mine: "a", clean: "b", staged: "a", untracked: "b"},
	{
		name: "monorepo", dir: "apps/one", mine: "a", clean: "b", unstaged: "a", untracked: "keep.log", ignored: "x.log y.tmp",
		script: `mkdir -p apps/one; echo a >apps/one/a; echo b >apps/one/b; printf '/one/*.tmp\n!keep.log' >apps/.gitignore;` + dirty +
			`cd apps/one; echo mine >>a; touch x.log y.tmp keep.log`,
	},
	{
		name: "ignored by the repository around it", dir: "project", mine: "a", clean: "b",
		script: committed + `echo '*' >.gitignore; mkdir project; echo a >project/a; echo b >project/b`, untracked: "a b",
	},
	{
		name: "linked worktree", dir: "../linked", mine: "b.txt", clean: "src/a.txt", staged: "b.txt", ignored: "x.tmp",
		script: committed + `echo '*.tmp' >>.git/info/exclude; git worktree add -q ../linked; cd ../linked; echo mine >>b.txt; git add b.txt; touch x.tmp`,
	},
	{
		name: "submodule", mine: "lib/b.txt", clean: "lib/src/a.txt", unstaged: "lib/b.txt", untracked: "lib/new",
		script: `(mkdir ../lib; cd ../lib;` + committed + `);` + committed +
			`git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm lib; echo mine >>lib/b.txt; touch lib/new`,
	},
	{
		name: "nested repository", mine: "inner/b.txt", clean: "b.txt", untracked: "inner/.gitignore inner/b.txt inner/src/a.txt",
		script: committed + `mkdir inner; cd inner;` + committed,
	},
	{
		name: "autocrlf", mine: "b.txt", clean: "src/a.txt", unstaged: "b.txt",
		script: committed + `git config core.autocrlf true; rm -r src b.txt; git checkout -q .; printf 'mine\r\n' >>b.txt`,
	},
	{
		name: "filter", mine: "b.txt", clean: "up.c", unstaged: "b.txt",
		script: `echo '*.c filter=up' >.gitattributes; echo QUIET >up.c; touch -d yesterday up.c
			git init -q; git config filter.up.clean 'touch ../ran; tr A-Z a-z'; git config filter.up.required true
			echo b >b.txt; git add -A; git commit -qm first; rm ../ran; echo mine >>b.txt`,
	},
	{
		name: "SHA-256", mine: "b.txt", clean: "src/a.txt", unstaged: "b.txt",
		script: `export GIT_DEFAULT_HASH=sha256;` + committed + `echo mine >>b.txt`,
	},
	{name: "assumed unchanged", mine: "b.txt", clean: "src/a.txt", unstaged: "b.txt", script: committed + `git update-index --assume-unchanged b.txt; echo mine >>b.txt`},
	{name: "only a new mode", mine: "b.txt", clean: "src/a.txt", unstaged: "b.txt", script: committed + `chmod +x b.txt`},
	{name: "staged and put back", mine: "b.txt", clean: "src/a.txt", staged: "b.txt", unstaged: "b.txt", script: committed + `echo x >b.txt; git add b.txt; echo b >b.txt`},
	{name: "sparse", mine: "b.txt", clean: ".gitignore", unstaged: "b.txt", script: committed + `git sparse-checkout set none; echo mine >>b.txt`},
	{
		name: "in a conflict", mine: "b.txt", clean: "src/a.txt", staged: "b.txt", unstaged: "b.txt",
		script: committed + `git checkout -qb other; echo x >b.txt; git commit -qam x; git checkout -q main; echo y >b.txt; git commit -qam y; ! git merge -q other`,
	},
	{
		name: "odd names", dir: "../w \xff", mine: "\xfe/\"a\nb", clean: "-é \\", unstaged: "\xfe/\"a\nb", ignored: "\xfd",
		script: `mkdir ../$'w \xff'; cd ../$'w \xff'; git init -q; mkdir $'\xfe'; echo a >$'\xfe/"a\nb'; echo b >'-é \'; printf '\xfd' >.gitignore
			git add -A; git commit -qm first; echo mine >>$'\xfe/"a\nb'; touch $'\xfd'`,
	},
}

func (l layout) rig(t *testing.T) *rig {
	r := newRig(t, l.script)
	r.Workspace = filepath.Join(r.Workspace, l.dir)
	return r
}

// quote makes a path one word for bash.
func quote(path tree.Path) string { return "'./" + string(path) + "'" }

func TestEveryKindOfWorkspaceIsKeptAndUndone(t *testing.T) {
	for _, l := range layouts {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			r := l.rig(t)
			before := r.photo()
			b := r.capture().w.Baseline
			r.looksLike(before)
			r.equal("staged", b.Staged.First, "["+l.staged+"]")
			r.equal("unstaged", b.Unstaged.First, "["+l.unstaged+"]")
			r.equal("untracked", b.Untracked.First, "["+l.untracked+"]")
			r.equal("ignored", r.standing(Ignored), "["+l.ignored+"]")

			r.equal("the fingerprint in another process", r.reopen().source(), b.Source)
			r.equal("the baseline in another process", r.w.Baseline, b)
			r.enter()
			r.equal("the report", r.role("rm "+quote(l.mine)), Report{Restored: paths(l.mine)})
			r.looksLike(before)
			r.equal("the report", r.role("echo run >>"+quote(l.clean)), Report{Changed: paths(l.clean)})
			r.role("echo run >>" + quote(l.mine))
			r.leave().undo()
			r.looksLike(before)
			r.equal("that a filter ran", exists(filepath.Join(r.Workspace, "../ran")), false)
		})
	}
}

func TestGitIsReadOnlyAndWorks(t *testing.T) {
	for _, l := range layouts {
		if l.name == "no git" || l.name == "filter" {
			continue
		}
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			r := l.rig(t)
			r.Backend = "namespaces"
			_, output := r.capture().reopen().enter().try(`export GIT_DISCOVERY_ACROSS_FILESYSTEM=1; cd "$(dirname ` + quote(l.mine) + `)"; git status --short . >/dev/null; echo works
				git config planted.key value 2>/dev/null || git add . 2>/dev/null && git hash-object -w --stdin <<<new 2>/dev/null || echo refused`)
			r.equal("git in the cage", output, "works\nrefused")
		})
	}
}

func TestAnEmptyFolder(t *testing.T) {
	r := newRig(t, "")
	before := r.photo()
	r.capture().work(`mkdir src; echo a >src/a`)
	r.equal("the changes", r.changes(), "added src/a")
	r.undo()
	r.looksLike(before)
}

func TestIgnoredIsWhatGitIgnores(t *testing.T) {
	r := newRig(t, committed+`
		mkdir -p ~/.config/git a/b/c logs docs/api forced; echo '*.swp' >~/.config/git/ignore; echo /local >>.git/info/exclude
		printf '%s\n' '*.log' '!keep.log' 'logs/' '!logs/keep.log' '/top' 'a/**/deep' 'docs/*' '!docs/api' '\#hash' 'sp\ ' '[xy].c' 'forced' $'crlf\r' '# c' >.gitignore
		printf '%s\n' '!*.log' '/only' 'c/' >a/.gitignore
		for d in . a a/b a/b/c logs docs docs/api forced; do for f in x.log keep.log top deep only local f.swp '#hash' 'sp ' x.c z.c crlf; do touch "$d/$f"; done; done
		git add -f forced/top x.log`).capture()
	want := strings.Split(strings.TrimSuffix(r.user(`git ls-files -z -o -i --exclude-standard`), "\x00"), "\x00")
	slices.Sort(want)
	r.equal("ignored", r.standing(Ignored), want)
}

func TestIgnoreRulesAreTheBaselines(t *testing.T) {
	r := newRig(t, committed+`echo {} >package.json`).capture()
	r.work(`echo 'hid*' >.gitignore; echo '*' >src/.gitignore; touch hidden src/b.txt new.log x.pyc; mkdir -p node_modules/x; touch node_modules/x/a`)
	want := "modified .gitignore, added hidden, added src/.gitignore, added src/b.txt"
	r.equal("the changes", r.changes(), want)
	r.reopen().work(`touch hidden2 other.log`)
	r.equal("the changes", r.changes(), strings.Replace(want, "hidden", "hidden, added hidden2", 1))
}

func TestAStandingOutlastsTheProcess(t *testing.T) {
	r := newRig(t, committed)
	r.Limits.SnapshotFile = 100
	r.capture().enter()
	r.role(`mkdir build out.log; echo a >build/a; echo a >out.log/a; echo a >grows`)
	r.role(`echo {} >package.json; seq 1000 >out.log/b; seq 1000 >grows`)
	source := r.leave().source()
	r.equal("the fingerprint in another process", r.reopen().source(), source)
	r.equal("the user's edits", len(r.w.byUser), 0)
}

func TestAgainstABase(t *testing.T) {
	r := newRig(t, committed+`
		git checkout -qb work; echo two >>b.txt; echo hid >.gitignore; git rm -q src/a.txt; git commit -qam two
		git checkout -q main; echo later >later; git add later; git commit -qm later; git checkout -q work; touch hid new x.log`)
	before := r.photo()
	r.base = "main"
	r.capture()
	want := "modified .gitignore, modified b.txt, added hid, added new, deleted src/a.txt"
	r.equal("the changes", r.changes(), want)
	back := Patch{}
	for _, c := range r.w.Changes() {
		back[c.Path] = c.Before
	}
	r.equal("the base", r.view(`for f in .gitignore b.txt src/a.txt; do git show main:$f | cmp - $f; done; ls`, back), "b.txt\nsrc\nx.log")
	source := r.source()
	r.equal("the fingerprint in another process", r.reopen().source(), source)
	r.equal("the changes", r.changes(), want)

	if _, err := r.w.Enter(t.Context(), r.thread, nil); err == nil {
		t.Error("a role may write without a snapshot")
	}
	r.undo()
	r.looksLike(before)
}

func TestAgainstABaseWithConvertedLineEnds(t *testing.T) {
	r := newRig(t, committed+`echo '/src/*.txt eol=crlf' >.gitattributes; rm src/a.txt; git checkout -q .; printf '31\r\n' >>src/a.txt`)
	r.Workspace, r.base = filepath.Join(r.Workspace, "src"), "HEAD"
	r.capture()
	r.equal("the diff", must(r.w.Diff(r.w.Changes()[0])), "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n@@ -28,3 +28,4 @@\n 28\r\n 29\r\n 30\r\n+31\r\n")
}

func TestABadBaseIsAUsageError(t *testing.T) {
	for script, base := range map[string]string{committed: "--nope", "": "HEAD", "git init -q": "main"} {
		r := newRig(t, script)
		r.begin()
		if _, err := Capture(t.Context(), r.gate, r.thread, base, ToEnter); !errors.As(err, new(*event.UsageError)) {
			t.Errorf("--base %s: %v", base, err)
		}
	}
}
