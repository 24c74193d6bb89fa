package workspace

import (
	"errors"
	"strings"
	"testing"

	"pawl/internal/event"

	"pawl/internal/policy"
	"pawl/internal/text"
	"pawl/internal/tree"
)

func TestDestroyedWorkIsPutBackAtOnce(t *testing.T) {
	for _, c := range []struct{ name, setup, script, restored string }{
		{"clean", "", `git clean -qfdx`, "notes.txt run.log"},
		{"committed content", "", `git show HEAD:b.txt >b.txt`, "b.txt"},
		{"staged content", "", `git show :b.txt >b.txt`, "b.txt"},
		{"with git's line ends", `git config core.autocrlf true; sed -i 's/$/\r/' src/a.txt`, `git cat-file --filters :src/a.txt >src/a.txt`, "src/a.txt"},
		{"in SHA-256", `rm -rf .git; git init -q --object-format=sha256; git add b.txt; echo more >>b.txt`, `git show :b.txt >b.txt`, "b.txt"},
		{"a deletion", `rm .gitignore`, `git show :.gitignore >.gitignore`, ".gitignore"},
		{"emptied", "", `: >notes.txt`, "notes.txt"},
		{"a link in its place", "", `ln -sf /dev/null notes.txt`, "notes.txt"},
		{"a folder in its place", "", `rm notes.txt; mkdir notes.txt; touch notes.txt/x`, "notes.txt"},
		{"a pipe in its place", "", `rm notes.txt; mkfifo notes.txt`, "notes.txt"},
		{"a link in its folder's place", "", `rm -r src; ln -s .. src`, "src/a.txt"},
		{"modes and links", `mkdir -m 750 d d/empty; echo x >d/x; chmod 600 d/x; ln -s nowhere d/l`, `rm -r d`, "d/empty d/l d/x"},
		{"in a read-only folder", `mkdir d; echo x >d/x; chmod 555 d`, `chmod 755 d; rm d/x; chmod 555 d`, "d/x"},
		{"moved into its way", "", `rm notes.txt; mkdir notes.txt; mv run.log notes.txt`, "notes.txt run.log"},
		{"moved out of the workspace", "", `mv notes.txt $TMPDIR`, "notes.txt"},
	} {
		t.Run(c.name, func(t *testing.T) {
			backends(t, dirty+c.setup, func(_ *testing.T, r *rig) {
				defer r.user(`chmod -R u+w .`)
				before := r.photo()
				r.equal("the report", r.capture().enter().role(c.script), "{[] ["+c.restored+"] []}")
				r.looksLike(before)
				r.equal("the fingerprint", r.leave().source(), r.w.Baseline.Source)
				r.equal("the changes", r.changes(), "")
			})
		})
	}
}

func TestWhatIsNoLoss(t *testing.T) {
	for _, c := range []struct{ name, setup, script, changes string }{
		{"an edit", "", `echo run >>notes.txt; : >run.log`, "modified notes.txt"},
		{"a clean file", "", `rm .gitignore`, "deleted .gitignore"},
		{"a rename", "", `mv notes.txt ideas.txt`, "added ideas.txt, deleted notes.txt"},
		{"a renamed folder", `mkdir src/empty`, `mv src lib`, "added lib/a.txt, deleted src/a.txt"},
		{"a rename that leaves a link", "", `mv notes.txt n; ln -s n notes.txt`, "added n, modified notes.txt"},
		{"may_remove", `mkdir old; touch old/x old/y.log`, `rm -r old`, "deleted old/x"},
		{"regenerable", `touch Cargo.toml a.o; echo target >>.gitignore; mkdir node_modules target; touch node_modules/x target/y`, `rm -r node_modules target a.o`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, dirty+c.setup)
			before := r.photo()
			r.equal("restored", r.capture().enter("old").role(c.script).Restored, "[]")
			r.equal("the changes", r.leave().changes(), c.changes)
			if r.undo(); c.name != "regenerable" {
				r.looksLike(before)
			}
		})
	}
}

func TestWorkStaysProtectedWhereverItGoes(t *testing.T) {
	r := newRig(t, dirty+`touch e1 e2; mkdir build; echo mine >build/x; touch setup.py`).capture().enter()
	r.equal("a build folder that git would show", r.role(`rm -r build`).Restored, paths("build/x"))
	r.role(`cp notes.txt copy`)
	r.equal("a move in two steps", r.role(`rm notes.txt`).Restored, "[]")
	r.equal("two files and one heir", r.role(`mv e1 e3; rm e2`).Restored, paths("e2"))
	r.equal("an heir that is taken", r.role(`rm e2`).Restored, paths("e2"))
	r.equal("a move into a dependency folder", r.role(`mkdir node_modules; mv b.txt node_modules`).Restored, paths("b.txt"))
	r.role(`echo run >>copy; echo run >>run.log`)
	r.leave().reopen().enter()
	r.equal("under its new name", r.role(`rm copy run.log`).Restored, paths("copy", "run.log"))
	r.equal("the content", r.user(`cat copy run.log`), "notes\nrun\nignored")
}

func TestTheUsersEditsAreNotTheRuns(t *testing.T) {
	r := newRig(t, committed+`echo old >old`).capture().enter()
	r.role(`sed -i s/^3$/run/ src/a.txt`)
	source := r.w.Fingerprint(nil)
	r.user(`echo mine >mine; echo mine >>b.txt; sed -i s/^20$/mine/ src/a.txt; rm old`)
	r.equal("the report", r.role(`sed -i s/^4$/run/ src/a.txt`), Report{Changed: paths("src/a.txt")})
	r.equal("restored", r.role(`rm mine; git show :b.txt >b.txt`).Restored, paths("b.txt", "mine"))
	if r.leave().source() == source {
		t.Error("older evidence still holds")
	}
	r.equal("the changes", r.changes(), "modified src/a.txt")
	r.equal("the diff", must(r.w.Diff(r.w.Changes()[0])),
		"diff --git a/src/a.txt b/src/a.txt\n--- a/src/a.txt\n+++ b/src/a.txt\n@@ -1,7 +1,7 @@\n 1\n 2\n-3\n-4\n+run\n+run\n 5\n 6\n 7\n")
	r.undo()
	r.equal("what is left", r.user(`git status --short; git diff -U0 src | grep '^[-+][0-9a-z]'`), "M b.txt\n M src/a.txt\n?? mine\n-20\n+mine")
}

func TestABackgroundProcessActsForTheRun(t *testing.T) {
	r := newRig(t, dirty+`mkfifo go done`).capture().enter()
	r.role(`(read <go; rm notes.txt; touch late; echo >done) >/dev/null 2>&1 &`)
	r.user(`echo >go; read <done`)
	r.equal("the report", must(r.desk.Settle(t.Context())), Report{Changed: paths("late"), Restored: paths("notes.txt")})
}

func TestWhatHasNoSnapshotIsReadOnly(t *testing.T) {
	r := newRig(t, `seq 900 >big.clean;`+committed+`seq 1000 >big; mkdir data.log; for i in 1 2 3 4 5 6; do seq 100 >data.log/$i; done
		seq 100 >fits; seq 101 >over; seq 2000 >granted; echo out >../outside; ln ../outside linked`)
	r.Backend, r.Limits.SnapshotFile, r.Limits.SnapshotTotal = "namespaces", 400, 500
	r.Grants = policy.Grants{{Kind: policy.Write, Value: r.Workspace + "/granted"}}
	r.capture()
	r.equal("sealed", r.w.Baseline.Sealed, paths("big", "big.clean", "data.log", "linked", "over"))
	r.user(`seq 1000 >later`)
	before := r.photo()
	report, output := r.enter().try(`exec 2>/dev/null; for f in big big.clean data.log/1 linked over later; do rm $f || echo >>$f || ln -sf x $f || echo safe; done`)
	r.equal("the attempts", strings.Count(output, "safe"), 6)
	r.equal("the report", report, Report{})
	r.looksLike(before)
	r.equal("a file that was given up", r.role(`echo >>granted; echo run >b.txt`), Report{Changed: paths("b.txt", "granted")})
	r.equal("its diff", must(r.w.Diff(r.w.Changes()[1])), "diff --git a/granted b/granted\nFiles a/granted and b/granted ("+text.Bytes(8894)+", with no snapshot to show) differ\n")
	r.equal("what undo leaves", r.leave().undo().Skipped, paths("granted"))
	r.equal("what it reverts", r.user(`cat b.txt`), "b")
}

func TestALargeFileCannotUseUpTheRoom(t *testing.T) {
	r := newRig(t, committed)
	r.Limits.SnapshotTotal = 4000
	r.capture().enter()
	for range 6 {
		r.role(`head -c 1000 /dev/urandom >big`)
	}
	r.role(`echo small >small`)
	r.equal("the small file", string(must(r.w.Content("small", r.w.Changes()[1].After))), "small\n")
	r.equal("the bytes kept", r.w.store.taken, 3006)
}

func TestSecretsAreKeptAndNeverStored(t *testing.T) {
	const setup = dirty + `echo TOKEN=first-secret-value >.env; echo TOKEN=linked-secret-value >a.conf; ln -s ../a.conf src/.env
		echo A=example >.env.example; ln -s b.txt .env.public`
	backends(t, setup, func(t *testing.T, r *rig) {
		r.capture()
		r.equal("masked", r.w.Masked(), paths(".env", "a.conf", "src/.env"))
		r.user(`echo TOKEN=later-secret-value >.env.local`)
		visit := must(r.w.Visit(t.Context(), r.thread))
		r.equal("a view", r.in(visit.Cage, `cat .env* a.conf 2>/dev/null | grep -c TOKEN || true`), "0")
		r.check(visit.Close(t.Context()))

		r.enter()
		r.user(`echo TOKEN=newest-secret-value >.env.test`)
		before := r.photo()
		for _, script := range []string{`cat .env* a.conf`, `rm .env a.conf .env.test`, `cp .env.example .env`, `mv .env.local .env.bak`} {
			if _, output := r.try(script); strings.Contains(output, "secret-value") {
				t.Errorf("%s shows %s", script, output)
			}
		}
		r.leave().user(`rm -f .env.bak`)
		r.looksLike(before)
		r.equal("the changes", r.reopen().changes(), "")
		r.undo()
		r.looksLike(before)
		r.equal("that the journal has a secret", r.stores("secret-value"), false)
		r.equal("that it has the notes", r.stores("notes\n"), true)
	})
}

func TestASecretThatTheUserFillsInIsTheirs(t *testing.T) {
	r := newRig(t, committed).capture().work(`echo TOKEN= >.env`)
	r.user(`echo TOKEN=first-secret-value >.env`)
	r.equal("masked", r.reopen().w.Masked(), paths(".env"))
	r.equal("the changes", r.changes(), "")
	r.equal("the fingerprint", r.source(), r.w.Baseline.Source)
	r.undo()
	r.equal("the file", r.user(`cat .env`), "TOKEN=first-secret-value")
	r.equal("that the journal has it", r.stores("secret-value"), false)
}

func TestWithoutMountsTheCameraGuardsGit(t *testing.T) {
	const who = "git -c user.name=run -c user.email=run@localhost "
	for _, script := range []string{
		`git reset -q --hard; git clean -qfdx`, who + `stash -qu`, who + `commit -qam run`, `git gc -q --prune=now`, `rm -rf .git objects/*/.git`,
		`echo planted >.git/hooks/pre-commit; git config core.fsmonitor planted; echo .. >.git/commondir`,
		`echo planted >objects/inner/.git/hooks/pre-commit`, `touch .git/index.lock`,
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, dirty+`git init -q objects/inner; echo objects >>.git/info/exclude`)
			r.Backend = "landlock"
			before := r.photo()
			report, _ := r.capture().reopen().enter().try(script)
			if len(report.Restored) == 0 || len(report.Restored) > 6 || len(report.Changed)+len(report.Lost) > 0 {
				t.Errorf("the report is %v", report)
			}
			for path, content := range r.photo() {
				if _, old := before[path]; !old && gitObject().MatchString(path) {
					before[path] = content
				}
			}
			r.looksLike(before)
			r.user(`git fsck`)
		})
	}
}

func TestWithoutMountsTheUserCanStillUseGit(t *testing.T) {
	r := newRig(t, dirty)
	r.Backend = "landlock"
	r.capture().enter().role(`git status >/dev/null`)
	r.user(`git commit -qam mine; touch .git/index.lock`)
	r.equal("the report", must(r.desk.Do(t.Context(), func() error {
		r.user(`rm .git/index.lock`)
		return nil
	})), Report{})
	r.equal("restored", r.role(`git reset -q --soft HEAD~`).Restored, paths(".git"))
	r.equal("the last commit", r.user(`git log -1 --format=%s`), "mine")
}

func TestWithoutMountsALossIsReported(t *testing.T) {
	r := newRig(t, committed+`seq 1000 >big; seq 1001 >other`)
	r.Backend, r.Limits.SnapshotFile = "landlock", 400
	r.equal("lost", r.capture().enter().role(`rm big; echo >other`).Lost, []tree.Path{"big", "other"})
}

func TestAWeakerCageCannotResumeARun(t *testing.T) {
	r := newRig(t, committed)
	r.Backend = "namespaces"
	r.capture().Backend = "landlock"
	r.openGate(r.Authority)
	if _, err := r.reopen().w.Enter(t.Context(), r.thread, nil); !errors.As(err, new(*event.BlockedError)) {
		t.Errorf("Enter returns %v", err)
	}
}
