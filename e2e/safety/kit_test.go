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

// Without mounts, the hooks lie at their own path in the state folder.
func TestAPathThatRunnersWouldSplitBlocksTheRun(t *testing.T) {
	t.Parallel()
	w := caged(t, landlock)
	w.Put("price.sh", kit.Fixed)
	w.Env = append(w.Env, "PAWL_HOME="+w.Home+"/my state")
	w.Holds(w.Pawl("verify", "--json", "--check", "bash test.sh").Exits(4).Result().Reason, "space", "set PAWL_HOME")
}
