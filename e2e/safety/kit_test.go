//go:build linux

package safety

import (
	"testing"

	kit "pawl/internal/testkit"
)

// Landlock cannot keep a command from changing the modes of what it can reach.
func TestNoCommandSwitchesOffTheHooksOfALaterCheck(t *testing.T) {
	inEachCage(t, func(w *kit.World) {
		w.Put("price.sh", kit.Fixed)
		const shut = "chmod 644 $TMPDIR/pawl-kit/shell/libtest || true"
		w.Pawl("verify", "--check", shut, "--check", "test -x $TMPDIR/pawl-kit/shell/libtest").Exits(0)
	})
}
