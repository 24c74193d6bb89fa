package workspace

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"pawl/internal/policy"
)

func (r *rig) isolate() *rig {
	r.Helper()
	r.begin()
	return r.adopt(Isolate(r.Context(), r.gate, r.thread))
}

func TestAnIsolatedRunChangesNothingUntilItIsApplied(t *testing.T) {
	backends(t, dirty, func(t *testing.T, r *rig) {
		source, before := r.capture().w.Baseline.Source, r.photo()
		r.equal("the copy's fingerprint", r.isolate().w.Baseline.Source, source)
		_, status := r.enter().try(`git status --short; cat run.log`)
		r.equal("git in the copy", status, r.user(`GIT_OPTIONAL_LOCKS=0 git status --short; cat run.log`))
		r.equal("restored", r.role(`rm notes.txt`).Restored, paths("notes.txt"))
		r.role(`sed -i s/^3$/run/ src/a.txt; mkdir new; ln -s ../b.txt new/l; chmod +x b.txt; rm .gitignore; mv notes.txt notes.log; touch junk.log`)
		r.try(`echo run >>` + r.Workspace + `/b.txt; git add -A`)
		r.leave().looksLike(before)
		r.equal("undo before it is applied", r.undo().Changes, "[]")

		r.user(`sed -i s/^20$/mine/ src/a.txt; touch mine`)
		before = r.photo()
		r.equal("the changes", r.reopen().changes(), "deleted .gitignore, modified b.txt, added new/l, deleted notes.txt, modified src/a.txt")
		r.equal("a view", r.view(`sed -n '3p;20p' src/a.txt`), "run\n20")
		r.equal("merged", must(r.w.Apply(r.thread)).Merged, paths("src/a.txt"))
		r.equal("the result", r.user(`ls -F; cat notes.log; sed -n '3p;20p' src/a.txt`), "b.txt*\nmine\nnew/\nnotes.log\nrun.log\nsrc/\nnotes\nrun\nmine")
		r.equal("what is left to apply", must(r.reopen().w.Apply(r.thread)).Changes, "[]")

		r.check(DiscardCopy(r.Places, r.Run))
		if _, err := Reopen(t.Context(), r.gate, r.thread); err == nil || !strings.Contains(err.Error(), "is gone") {
			t.Errorf("without the copy, Reopen returns %v", err)
		}
		after := r.photo()
		r.undo()
		r.looksLike(before)
		r.undo()
		r.looksLike(after)
	})
}

func TestApplyStopsOnAConflict(t *testing.T) {
	for edit, conflict := range map[string]string{
		`echo mine >>b.txt`: "b.txt", `echo mine >new`: "new", `echo mine >>.gitignore`: ".gitignore", `echo mine >d`: "d d/x",
	} {
		r := newRig(t, dirty).isolate().work(`echo run >>b.txt; echo run >new; rm .gitignore; mkdir d; touch d/x`)
		r.user(edit)
		before := r.photo()
		r.equal("the conflicts", must(r.w.Apply(r.thread)).Conflicts, "["+conflict+"]")
		r.looksLike(before)
	}
}

func TestTheCopyHasDependenciesAndNoSecrets(t *testing.T) {
	const setup = committed + `seq 1000 >big; echo TOKEN=first-secret-value >.env
		mkdir -p node_modules .venv/bin __pycache__; ln -s ../src node_modules/own; echo $PWD/src >.venv/own.pth
		printf '#!/bin/sh\ncat %s/.venv/own.pth\n' $PWD >.venv/bin/tool; chmod +x .venv/bin/tool`
	backends(t, setup, func(_ *testing.T, r *rig) {
		r.Limits.SnapshotFile, r.Grants = 400, policy.Grants{{Kind: policy.Write, Value: r.Workspace + "/big"}}
		r.Environ = append(r.Environ, "PATH="+r.Workspace+"/.venv/bin:"+os.Getenv("PATH"))
		before := r.photo()
		_, output := r.isolate().enter().try(`exec 2>/dev/null; echo run >src/a.txt; cat node_modules/own/a.txt "$(tool)/a.txt"; touch node_modules/.cache
			tail -1 big; echo >>big || cat .env || cat ` + r.Workspace + `/src/a.txt || test -e __pycache__ || echo refused`)
		r.equal("the copy", output, "run\nrun\n1000\nrefused")
		r.leave().looksLike(before)
		r.equal("the secret in the state folder", r.user(`grep -rl secret-value `+r.Places.State+` || true`), "")
	})
}

func TestEveryKindOfWorkspaceCanBeIsolated(t *testing.T) {
	for _, l := range layouts {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			r := l.rig(t)
			before, script := r.photo(), "echo run | tee -a "+quote(l.mine)+" >>"+quote(l.clean)
			r.capture().work(script)
			want := r.photo()
			r.undo()
			r.isolate().work(script).looksLike(before)
			r.equal("the conflicts", must(r.reopen().w.Apply(r.thread)).Conflicts, "[]")
			r.looksLike(want)
			r.undo()
			r.looksLike(before)
		})
	}
}

func TestAnyIsolatedRunCanBeAppliedAndUndone(t *testing.T) {
	for seed := range uint64(seeds()) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			r := newRig(t, mischief(random, 12)+"\n"+committed+mischief(random, 8))
			before := r.photo()
			r.isolate().enter()
			for range 4 {
				r.role(mischief(random, 5))
			}
			source := r.leave().source()
			r.equal("the conflicts", must(r.w.Apply(r.thread)).Conflicts, "[]")
			original := *r
			r.equal("the fingerprint of the original", original.capture().w.Baseline.Source, source)
			r.undo()
			r.looksLike(before)
		})
	}
}
