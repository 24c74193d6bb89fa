package workspace

import (
	"errors"
	"strings"
	"testing"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
)

func (r *rig) commit() string {
	r.Helper()
	revision, err := r.w.Commit(r.Context(), r.thread, "Do it\n\nReceipt: abc")
	r.check(err)
	return revision
}

// lines returns the changed lines and modes in the output of a git command.
func (r *rig) lines(command string) string {
	r.Helper()
	return strings.Join(strings.Fields(r.user(`git `+command+` -U0 | grep -aE '^([-+][^-+]|new mode)' | tr '\r' R || true`)), " ")
}

const head = "show --format="

func TestACommitHoldsOnlyTheRunsHunks(t *testing.T) {
	const mine = `sed -i s/^10/staged/ src/a.txt; git add src/a.txt; sed -i s/^20/unstaged/ src/a.txt; echo notes >notes; echo other >other; git add other`
	for name, l := range map[string]struct{ script, dir, cr string }{
		"plain":           {script: committed},
		"subfolder":       {script: `git init -q; mkdir -p app/src; seq 30 >app/src/a.txt; echo b >app/b.txt; git add -A; git commit -qm first; cd app;`, dir: "app"},
		"linked worktree": {script: committed + `git worktree add -q ../linked; cd ../linked;`, dir: "../linked"},
		"detached":        {script: committed + `git checkout -q --detach;`},
		"SHA-256":         {script: `export GIT_DEFAULT_HASH=sha256;` + committed},
		"split index":     {script: committed + `git config core.splitIndex true;`},
		"autocrlf":        {script: committed + `git config core.autocrlf true; rm -r src b.txt; git checkout -q .;`},
		"committed CRLF":  {script: committed + `sed -i 's/$/\r/' src/a.txt; git commit -qam crlf; git config core.autocrlf true;`, cr: "R"},
	} {
		for _, isolated := range []bool{false, true} {
			t.Run(name+map[bool]string{true: ", isolated"}[isolated], func(t *testing.T) {
				t.Parallel()
				r := layout{script: l.script + mine, dir: l.dir}.rig(t)
				r.user(`cd "$(git rev-parse --git-common-dir)"; mkdir -p hooks; for h in pre-commit post-commit reference-transaction post-index-change; do
					printf '#!/bin/sh\ntouch ~/hooked' >hooks/$h; chmod +x hooks/$h; done`)
				if isolated {
					r.isolate()
				} else {
					r.capture()
				}
				r.work(`sed -i 's/^3\b/run/' src/a.txt; rm b.txt; echo new >new; chmod +x new; ln -s new link; touch empty`)
				r.user(`sed -i s/^25/later/ src/a.txt`)
				must(r.reopen().w.Apply(r.thread))
				r.user(`sed -i s/^run/unverified/ src/a.txt`)
				parent := r.user(`git rev-parse HEAD`)

				r.equal("the revision", r.commit(), r.user(`git rev-parse HEAD`))
				r.user(`test ! -e ~/hooked`)
				r.equal("the log", r.user(`git log -1 --format=%P%n%B`), parent+"\nDo it\n\nReceipt: abc")
				r.equal("the commit", r.lines(head), "-b +new +new -3"+l.cr+" +run"+l.cr)
				r.equal("the modes", r.user(`git ls-tree --format='%(objectmode)' HEAD empty link new | xargs`), "100644 120000 100755")
				r.equal("staged", r.lines("diff --cached"), "+other -10"+l.cr+" +staged"+l.cr)
				r.equal("unstaged", strings.ReplaceAll(r.lines("diff"), "R", ""), "-run +unverified -20 +unstaged -25 +later")
				r.equal("the status", r.user(`git status -s 2>/dev/null`), "A  other\nMM src/a.txt\n?? notes")
			})
		}
	}
}

func TestTheFirstCommitOfABranch(t *testing.T) {
	r := newRig(t, `git init -q; echo mine >mine; git add mine`).capture().work(`echo run >new`)
	r.user(`git add -N new`)
	r.equal("the history", r.commit(), r.user(`git rev-list HEAD`))
	r.equal("the commit", r.lines(head), "+run")
	r.equal("the status", r.user(`git status -s`), "A  mine")
}

func TestACommitKeepsWhatGitWasTold(t *testing.T) {
	r := newRig(t, committed+`git update-index --assume-unchanged src/a.txt; git update-index --skip-worktree b.txt; git config core.fileMode false
		sed -i s/^20$/mine/ src/a.txt`).capture().work(`sed -i s/^3$/run/ src/a.txt; echo c >>b.txt; echo new >new; chmod +x b.txt new`)
	r.commit()
	r.equal("the commit", r.lines(head), "+c +new -3 +run")
	r.equal("the index", r.user(`git ls-files -vs b.txt new src | cut -c-8`), "S 100644\nH 100644\nh 100644")
}

func TestAFileAndAFolderChangePlaces(t *testing.T) {
	r := newRig(t, committed).capture().work(`rm -r b.txt src; mkdir b.txt; echo x >b.txt/x; echo y >src`)
	r.commit()
	r.equal("the tree", r.user(`git ls-tree -r --name-only HEAD | xargs; git status -s`), ".gitignore b.txt/x src")
}

func TestABlockedCommitChangesNothing(t *testing.T) {
	const edit = `sed -i s/^3.*/run/ src/a.txt; echo new >new`
	const fork = `git checkout -qb other; echo x >b.txt; git commit -qam x; git checkout -q main; echo y >b.txt; git commit -qam y;`
	for name, c := range map[string]struct{ before, work, after, want, mend string }{
		"unstaged line":   {before: `sed -i s/^3$/3mine/ src/a.txt`, want: "lines in src/a.txt cannot be parted", mend: `git commit -qam mine`},
		"staged line":     {before: `sed -i s/^3$/mine/ src/a.txt; git add src; sed -i s/mine/3/ src/a.txt`, want: "cannot be parted"},
		"later line":      {after: `sed -i s/run/mine/ src/a.txt`, want: "cannot be parted"},
		"later, new file": {after: `echo mine >>new`, want: "lines in new cannot be parted", mend: `git add new; git commit -qm mine`},
		"untracked":       {before: `seq 9 >notes`, work: `echo run >>notes`, want: "lines in notes cannot be parted"},
		"moved":           {before: `echo mine >>b.txt`, work: `mv b.txt c.txt`, want: "lines in c.txt cannot be parted", mend: `git add c.txt; git commit -qm mine`},
		"displaced":       {before: `rm b.txt`, work: `mkdir b.txt; touch b.txt/x`, want: "git still has b.txt"},
		"filter":          {before: `echo 'new filter=up' >.gitattributes; git config filter.up.clean 'touch ran; cat'`, want: "through the filter up", mend: `git add new; git commit -qm mine`},
		"merge":           {before: fork + `! git merge -q other`, want: "a merge is in progress", mend: `git commit -qm merged -i b.txt`},
		"rebase":          {before: fork + `! git rebase -q other`, want: "a rebase is in progress"},
		"nested":          {before: `git init -q inner`, work: `touch inner/x`, want: "belongs to the repository in inner", mend: `cd inner; git add x; git commit -qm mine`},
		"locked index":    {after: `touch .git/index.lock`, want: "index.lock exists"},
		"locked branch":   {after: `touch .git/refs/heads/main.lock`, want: "main.lock", mend: `rm .git/refs/heads/main.lock`},
		"no repository":   {before: `rm -rf .git`, want: "run git init"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.work == "" {
				c.work = edit
			}
			r := newRig(t, committed+c.before).capture().work(c.work)
			r.user(c.after)
			if r.reopen().refuses(c.want); c.mend != "" {
				r.user(c.mend)
				r.commit()
				r.equal("what is left once that is put right", r.user(`git status -s -uno; git ls-files -o new`), "")
			}
		})
	}
	r := newRig(t, committed).isolate().work(edit)
	r.refuses("apply it first")
	must(r.w.Apply(r.thread))
	r.Environ = append(r.Environ[:4:4], "GIT_CONFIG_PARAMETERS='user.useConfigOnly=true'")
	r.w.origin.Environ = r.Environ
	r.refuses("set user.name")
	r.undo()
	r.reopen().refuses("has been undone")
}

func (r *rig) refuses(want string) {
	r.Helper()
	const state = `find . -path ./.git/objects -prune -o -type f -print0 | sort -z | xargs -0 cksum`
	before := r.user(state)
	_, err := r.w.Commit(r.Context(), r.thread, "Do it")
	if blocked, ok := errors.AsType[*event.BlockedError](err); !ok || !strings.Contains(blocked.Error(), want) {
		r.Errorf("got %v, want to be blocked with %q", err, want)
	}
	r.equal("the files", r.user(state), before)
}

func TestCommittingAgainMakesNoSecondCommit(t *testing.T) {
	// Each script leaves what a crash would, and then what the user does next.
	for name, c := range map[string]struct{ script, status string }{
		"before the branch moved": {script: `git reset -q HEAD^`},
		"and a collection":        {script: `git reset -q HEAD^; git reflog expire --expire=all --all; git prune`},
		"before the index":        {script: `git read-tree HEAD^`},
		"after the index":         {},
		"and an amendment":        {script: `git commit -q --amend -m Mine`},
		"and another branch":      {script: `git checkout -qb other HEAD^; echo run >>b.txt`, status: "M b.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, committed).capture().work(`echo run >>b.txt`)
			r.commit()
			r.user(c.script)
			r.w.note(r.thread, Committing{})
			r.w.note(r.thread, Landed{})
			r.w.note(r.thread, r.first())
			r.check(r.thread.Record())
			revision := r.reopen().commit()
			r.equal("the next call", r.reopen().commit(), revision)
			r.equal("the commits", r.user(`git rev-list --count --all`), 2)
			r.equal("the commit", r.lines(head+" main"), "+run")
			r.equal("the status", r.user(`git status -s`), c.status)
		})
	}
}

// first returns the run's first Committing, which must follow an intent.
func (r *rig) first() Committing {
	var last event.Event
	for e, err := range r.journal.Events(journal.Query{Run: r.Run}) {
		if r.check(err); e.Topic == (Committing{}).Topic() {
			r.equal("the effect before it", must(event.Decode[gate.Intent](last)).Effect, gate.Commit)
			return must(event.Decode[Committing](e))
		} else if e.Topic == (gate.Intent{}).Topic() {
			last = e
		}
	}
	r.Fatal("no commit was recorded")
	return Committing{}
}

func TestALaterCommitHoldsOnlyWhatIsNew(t *testing.T) {
	r := newRig(t, committed).capture()
	r.equal("a commit of nothing", r.commit(), "")
	r.work(`sed -i s/^3$/run/ src/a.txt; echo new >new; echo c >c`).commit()
	r.user(`sed -i s/^20$/mine/ src/a.txt`)
	r.reopen().work(`sed -i s/^run$/fix/ src/a.txt; rm new`).commit()
	r.equal("the commit", r.lines(head), "-new -run +fix")
	r.equal("what is left", r.lines("diff HEAD"), "-20 +mine")
}
