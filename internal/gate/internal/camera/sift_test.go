//go:build linux

package camera

import (
	"os"
	"slices"
	"testing"
	"time"

	"pawl/internal/tree"
)

func TestSift(t *testing.T) {
	inBothModes(t, "mkdir -p a/b/c empty locked; touch top a/b/c/deep locked/in; ln -s / a/link; mkfifo a/pipe", Options{}, func(s scene) {
		sift := func(root string, suspect bool) []tree.Path {
			return slices.Sorted(slices.Values(Sift(root, func(ctime time.Time) bool { return suspect && time.Since(ctime) < time.Hour })))
		}
		if got := sift(s.root, true); !slices.Equal(got, []tree.Path{"a/b/c/deep", "a/link", "a/pipe", "locked/in", "top"}) {
			s.Errorf("every suspect: %q", got)
		}
		if got := slices.Concat(sift(s.root, false), sift(s.root+"/gone", true)); len(got) > 0 {
			s.Errorf("no suspect: %q", got)
		}
		s.sh("chmod 0 locked")
		defer s.sh("chmod 700 locked")
		if got := sift(s.root, false); os.Geteuid() != 0 && !slices.Equal(got, []tree.Path{"locked"}) {
			s.Errorf("what cannot be examined: %q", got)
		}
	})
}

func TestWorthCaching(t *testing.T) {
	inBothModes(t, "truncate -s 5M large", Options{}, func(s scene) {
		s.top.children["large"].unsure = false
		again := must(Open(s.Context(), s.root, Options{Cache: s.Cache(), WalkOnly: true}))
		if !s.WorthCaching() || again.WorthCaching() {
			s.Errorf("worth caching: %v at first, %v with a cache", s.WorthCaching(), again.WorthCaching())
		}
	})
}
