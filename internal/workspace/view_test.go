package workspace

import (
	"os"
	"testing"
)

func TestAViewIsThrownAway(t *testing.T) {
	backends(t, dirty, func(t *testing.T, r *rig) {
		before := r.photo()
		visit := must(r.capture().w.Visit(t.Context(), r.thread))
		r.equal("the report", must(visit.Do(t.Context(), func() error {
			r.equal("the view", r.in(visit.Cage, `rm notes.txt; echo x >>b.txt; git status --short`), "MM b.txt\n M src/a.txt")
			return nil
		})), Report{})
		r.check(visit.Close(t.Context()))
		r.looksLike(before)
	})
}

func TestAViewCanLeaveOutWhatTheDiffDoesNotShow(t *testing.T) {
	backends(t, dirty+`mkdir -p node_modules/x; echo real | tee node_modules/x/a >node_modules/x/b`, func(_ *testing.T, r *rig) {
		r.capture()
		for made := changedAt(must(os.Stat(r.w.abs("node_modules/x/b")))); !fileClock().After(made); {
			r.user("true")
		}
		surroundings := r.w.Surroundings()
		r.work(`echo forged | tee node_modules/x/a run.log new.log .pawl-draft >x.pyc; touch -d 2001-01-01 node_modules/x/a
			mkdir -p cache sub/.git; touch cache/CACHEDIR.TAG; echo forged | tee cache/code >sub/.git/code`)
		r.equal("the changes", r.changes(), "")
		r.equal("the view", r.reopen().view(`grep -r forged . || cat run.log node_modules/x/*`, r.w.Hidden()), "ignored\nreal")
		r.equal("the surroundings", r.w.Surroundings(), surroundings)
		r.user(`echo mine >run.log`)
		if r.source(); r.w.Surroundings() == surroundings {
			r.Error("the surroundings have not changed with an ignored file")
		}
	})
}

func TestAViewOfTheBaselineInMidShift(t *testing.T) {
	backends(t, dirty, func(_ *testing.T, r *rig) {
		const list = `find . -name .git -prune -o -printf '%p %y %m %l\n' | sort; cat b.txt .gitignore`
		want := r.user(list)
		r.capture().enter().role(`echo run >>b.txt; rm .gitignore; mkdir -p .gitignore/x d; touch .gitignore/x/y d/z; mv src lib; ln -s lib src`)
		back := Patch{}
		for _, c := range r.w.Changes() {
			back[c.Path] = c.Before
		}
		r.equal("the view", r.view(list, back), want)
	})
}
