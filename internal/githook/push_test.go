package githook

import (
	"strings"
	"testing"
)

func FuzzAnUpdateComesBackAsGitWroteIt(f *testing.F) {
	f.Add("HEAD@{2 days ago}", "refs/heads/main")
	f.Add("HEAD", "refs/heads/no\u00a0break")
	f.Fuzz(func(t *testing.T, typed, ref string) {
		if strings.Contains(ref, " ") { // git allows none.
			return
		}
		want := update{"1a2b", ref, "0000"}
		if got, err := parseUpdate(typed + " 1a2b " + ref + " 0000"); got != want || err != nil {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}
