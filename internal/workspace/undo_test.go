package workspace

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"pawl/internal/journal"
)

func TestUndoMergesOrStops(t *testing.T) {
	for _, c := range []struct{ name, run, user, conflicts, look, want string }{
		{"other lines", `sed -i s/^3$/run/ src/a.txt`, `sed -i s/^4$/mine/ src/a.txt`, "", `sed -n 3,4p src/a.txt`, "3\nmine"},
		{"both append", `echo run >>b.txt`, `echo mine >>b.txt`, "", `cat b.txt`, "b\nmine"},
		{"the same line", `sed -i s/^3$/run/ src/a.txt`, `sed -i s/run/mine/ src/a.txt`, "src/a.txt", "", ""},
		{"a line inside the run's", `seq 50 53 >>b.txt`, `sed -i '/51/a mine' b.txt`, "b.txt", "", ""},
		{"overlapping lines", `sed -i '3,5s/^/r/' src/a.txt`, `sed -i '5,7s/^/m/' src/a.txt`, "src/a.txt", "", ""},
		{"the run's file", `echo run >new`, `echo mine >>new`, "new", "", ""},
		{"deleted since", `echo run >>b.txt`, `rm b.txt`, "b.txt", "", ""},
		{"made again", `rm b.txt`, `echo mine >b.txt`, "b.txt", "", ""},
		{"binary", `printf '\0\n' >>src/a.txt`, `sed -i 1d src/a.txt`, "src/a.txt", "", ""},
		{"already reverted", `echo run >>b.txt; touch new`, `git checkout -q b.txt`, "", `git status --short`, ""},
		{"the user's mode", `echo run >>b.txt`, `chmod 600 b.txt`, "", `stat -c %a b.txt; cat b.txt`, "600\nb"},
		{"the run's mode", `chmod 755 b.txt`, `printf '\0' >b.txt`, "", `stat -c '%a %s' b.txt`, "644 1"},
		{"a file in the run's folder", `mkdir -p d/e; touch d/e/run`, `touch d/mine`, "", `find d`, "d\nd/mine"},
		{"a file in a folder that was a file", `rm b.txt; mkdir b.txt`, `touch b.txt/mine`, "b.txt", "", ""},
		{"a link where a folder was", `rm src/a.txt`, `rmdir src; mkdir ../else; ln -s ../else src`, "src/a.txt", "", ""},
		{"a log that has grown", `echo run >x.log; touch new`, `echo mine >>x.log`, "", `cat x.log; git status --short`, "run\nmine"},
		{"committed and pruned since", `echo run >b.txt`, `rm -rf .git`, "", `cat b.txt`, "b"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, committed).capture().work(c.run)
			r.user(c.user)
			before := r.photo()
			r.equal("the conflicts", r.undo().Conflicts, "["+c.conflicts+"]")
			if c.conflicts == "" {
				r.equal(c.look, r.user(c.look), c.want)
				r.equal("that the second undo is a redo", r.undo().Redo, true)
			}
			r.looksLike(before)
		})
	}
}

func TestUndoDoesNotOverwriteWhatItsPlanDidNotSee(t *testing.T) {
	for _, edit := range []string{`echo mine >>b.txt`, `echo mine >.gitignore`, `touch src/a.txt/mine`} {
		r := newRig(t, committed).capture().work(`echo run >>b.txt; rm .gitignore src/a.txt; mkdir src/a.txt`)
		plan := must(r.w.PlanUndo(r.Workspace, r.Limits.SnapshotFile))
		r.user(edit)
		before := r.photo()
		if err := r.w.Undo(r.gate, r.thread, plan); !errors.Is(err, ErrStale) {
			t.Errorf("after %s, Undo returns %v", edit, err)
		}
		r.looksLike(before)
	}
}

func TestALostSnapshotIsAnError(t *testing.T) {
	r := newRig(t, dirty).capture().work(`echo run >>notes.txt; touch new`)
	db := must(sqlite3.Open(filepath.Join(r.Places.State, "journal.db")))
	r.check(errors.Join(db.Exec("DELETE FROM chunks"), db.Close()))
	if _, err := must(Load(r.journal, r.Run)).PlanUndo(r.Workspace, r.Limits.SnapshotFile); !errors.Is(err, journal.ErrNoBlob) {
		t.Errorf("PlanUndo returns %v", err)
	}
	if _, err := Reopen(t.Context(), r.gate, r.thread); !errors.Is(err, journal.ErrNoBlob) {
		t.Errorf("Reopen returns %v", err)
	}
}

func TestUndoAfterAnUndoneRunWentOn(t *testing.T) {
	r := newRig(t, dirty)
	before := r.photo()
	r.capture().work(`echo first >>notes.txt; touch one`).undo()
	r.reopen().work(`echo second >>notes.txt; touch two`)
	r.equal("the changes", r.changes(), "modified notes.txt, added two")
	r.equal("that it is a redo", r.undo().Redo, false)
	r.looksLike(before)
}

// mischief returns a script of random changes to a few paths.
func mischief(random *rand.Rand, count int) string {
	path := func() string {
		names := []string{"a", "b", "c.log", `$'\xff n'`}
		path := names[random.IntN(len(names))]
		for random.IntN(3) == 0 {
			path = names[random.IntN(2)] + "/" + path
		}
		return path
	}
	script := "exec 2>/dev/null; set +e\n"
	for range count {
		forms := []string{
			`test -L %[1]s || seq %[3]d >%[1]s`, `test -L %[1]s || printf '\xe9%[3]d' >>%[1]s`, `mkdir -p %[1]s`, `rm -rf %[1]s`, `mv -T %[1]s %[2]s`,
			`cp -rT %[1]s %[2]s`, `ln -sfT none%[3]d %[1]s`, `test -L %[1]s || chmod 7%[3]d%[3]d %[1]s`, `rm -f %[1]s; mkdir %[1]s; seq %[3]d >%[1]s/a`,
		}
		script += fmt.Sprintf(forms[random.IntN(len(forms))]+" #%[2]s%[3]d\n", path(), path(), random.IntN(8))
	}
	return script + "true\n"
}

func TestAnyRunCanBeUndoneAndRedone(t *testing.T) {
	for seed := range uint64(seeds()) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			r := newRig(t, mischief(random, 12)+"\n"+committed+mischief(random, 8))
			before := r.photo()
			r.user(`cp -a . ../before`)
			r.capture().enter()
			for range 4 {
				r.equal("lost", r.role(mischief(random, 5)).Lost, "[]")
			}
			source, after := r.leave().source(), r.photo()

			var diff strings.Builder
			for _, c := range r.w.Changes() {
				diff.WriteString(must(r.w.Diff(c)))
			}
			r.check(os.WriteFile(filepath.Join(r.Workspace, "../diff"), []byte(diff.String()), 0o600))
			const files = `find . -name .git -prune -o -name '*.log' -prune -o ! -type d -printf '%p %l' -type f -exec cksum {} \; | sort`
			r.equal("the baseline with the diff", r.user(`cd ../before; rm -rf .git; find . -name '*.log' -prune -exec rm -r {} +; find . -mindepth 1 -type d -empty -delete
				git apply --allow-empty ../diff 2>../log || cat ../log;`+files), r.user(files))

			r.equal("the fingerprint in another process", r.reopen().source(), source)
			r.equal("the conflicts", r.undo().Conflicts, "[]")
			r.looksLike(before)
			r.equal("the conflicts", r.undo().Conflicts, "[]")
			r.looksLike(after)
		})
	}
}

// seeds is how many random cases to try.
func seeds() (n int) {
	if _, err := fmt.Sscan(os.Getenv("PAWL_SEEDS"), &n); err != nil {
		return 12
	}
	return n
}
