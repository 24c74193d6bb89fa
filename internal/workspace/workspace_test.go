package workspace

import "testing"

func TestARunFromBaselineToUndo(t *testing.T) {
	r := newRig(t, committed+`echo mine >>b.txt; echo notes >notes.txt`)
	before := r.photo()
	r.capture().enter()
	r.equal("the report", r.role(`sed -i s/^3$/three/ src/a.txt; mkdir new; echo c >new/c.txt`), Report{Changed: paths("new/c.txt", "src/a.txt")})
	r.equal("the report", r.role(`rm notes.txt`), Report{Restored: paths("notes.txt")})
	r.equal("the report", must(r.desk.Settle(t.Context())), Report{})
	r.leave()
	source := r.source()
	if source == r.w.Baseline.Source {
		t.Error("the fingerprint has not changed")
	}
	r.equal("the changes", r.changes(), "added new/c.txt, modified src/a.txt")
	r.equal("the diff", must(r.w.Diff(r.w.Changes()[1])),
		"diff --git a/src/a.txt b/src/a.txt\n--- a/src/a.txt\n+++ b/src/a.txt\n@@ -1,6 +1,6 @@\n 1\n 2\n-3\n+three\n 4\n 5\n 6\n")

	back := Patch{}
	for _, c := range r.w.Changes() {
		back[c.Path] = c.Before
	}
	r.equal("the fingerprint without the changes", r.w.Fingerprint(back), r.w.Baseline.Source)
	r.equal("the view without the changes", r.view(`sed -n 3p src/a.txt; ls; rm b.txt`, back), "3\nb.txt\nnotes.txt\nsrc")
	r.equal("the view", r.view(`pwd; sed -n 3p src/a.txt`), r.Workspace+"\nthree")

	r.equal("the fingerprint in another process", r.reopen().source(), source)
	r.equal("the changes in another process", r.changes(), "added new/c.txt, modified src/a.txt")
	after := r.photo()
	r.undo()
	r.looksLike(before)
	r.undo()
	r.looksLike(after)
}

func TestProductsAreTheOutermostWhateverSortsBetween(t *testing.T) {
	r := newRig(t, committed+`echo out >>.gitignore`).capture().work(`mkdir out; touch out/a out.log`)
	r.equal("the products", r.w.Products(), []Product{{Path: "out"}, {Path: "out.log"}})
}
