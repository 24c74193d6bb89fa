package report

import "testing"

func TestDifferingKeepsCharactersWhole(t *testing.T) {
	for _, c := range [][3]string{
		{"f(a + 5) / 10", "f(a) / 10", " + 5"}, {"f(a) / 10", "f(a + 5) / 10", ""}, {"x = é;", "x = è;", "é"}, {"x半", "x午", "半"}, {"abc", "xyz", ""}, {"abc", "", ""},
	} {
		if from, to := differing(c[0], c[1]); c[0][from:to] != c[2] {
			t.Errorf("%q against %q: %q, want %q", c[0], c[1], c[0][from:to], c[2])
		}
	}
}

func TestProseDisarmsWhatAForgeActsOn(t *testing.T) {
	for words, want := range map[string]string{
		"plain snake_case words": "plain snake_case words",
		"Closes #12 and GH-3":    "Closes `#12` and `GH-3`",
		"cc @someone\n# title":   "cc `@someone` # title",
		"``@a`` $x$ :tada:":      "``` ``@a`` ``` `$x$` `:tada:`",
		"![x](y) <b>":            `!\[x](y) \<b>`,
	} {
		if got := prose(words); got != want {
			t.Errorf("%q: %s, want %s", words, got, want)
		}
	}
}
