//go:build linux

package cage

import (
	"errors"
	"testing"

	"pawl/internal/event"
)

func isBlocked(err error) bool {
	_, blocked := errors.AsType[*event.BlockedError](err)
	return blocked
}

func TestSmoke(t *testing.T) {
	each(t, every, func(w *world) {
		w.open()
		w.prints("echo hi > a; cat a", "hi")
		w.denies(unwritable, "echo x > ../outside/file")
		w.denies(forbidden, "cat ../state/journal")
		f, err := Probe(w.Context(), Spec{Scratch: w.at("state/p"), Backend: w.spec.Backend, LandlockABI: w.spec.LandlockABI})
		for _, f := range f {
			w.Log(f.Name, f.Holds, f.Detail)
		}
		must(w, err)
	})
}
