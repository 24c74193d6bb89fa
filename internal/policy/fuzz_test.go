package policy

import (
	"errors"
	"path/filepath"
	"testing"

	"pawl/internal/event"
)

// A grant is stored and shown as text, so that text must mean the same anywhere.
func FuzzGrant(f *testing.F) {
	for _, seed := range []string{"write=~/a/../b", "read=c", "net=Example.org.:0443", "net=[::ffff:192.0.2.1]:80", "port=080", "env=A", "publish=in/#", "commit"} {
		f.Add(seed)
	}
	cwd, home := f.TempDir(), f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		g, err := ParseGrant(text, cwd, home)
		if errors.As(err, new(*event.UsageError)) {
			return
		}
		if again, fault := ParseGrant(g.String(), "", ""); err != nil || fault != nil || again != g {
			t.Errorf("got %q, %v; and from that %q, %v", g, err, again, fault)
		}
		if (g.Kind == Write || g.Kind == Read) && (!filepath.IsAbs(g.Value) || filepath.Clean(g.Value) != g.Value) {
			t.Errorf("%q is not absolute and clean", g)
		}
	})
}
