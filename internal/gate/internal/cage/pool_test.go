//go:build linux

package cage

import (
	"os"
	"testing"

	"pawl/internal/gate/internal/supervisor"
)

func TestARehearsalCopiesNothingWhereNamespacesAreRefused(t *testing.T) {
	if os.Geteuid() == 0 {
		return // Nothing is refused to root, so this waits for the run as an ordinary user.
	}
	each(t, landlocking[:1], func(w *world) {
		pool := &Pool{ways: []supervisor.Way{supervisor.Privileged, supervisor.Subreaper}}
		defer func() { must(w, pool.Close()) }()
		w.spec.View = true
		_, err := pool.Rehearse(w.Context(), w.spec)
		must(w, err)
		if c := pool.rehearsed; c == nil || c.View() != nil || pool.script.View {
			w.Error("the rehearsal was of a view")
		}
	})
}
