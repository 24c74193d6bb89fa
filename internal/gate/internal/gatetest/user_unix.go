//go:build unix

package gatetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const nobody = 65534

// AgainAsUser runs the package's tests, but for those that match skip, as an
// ordinary user. It does nothing unless the caller is root, since they have then
// run that way already.
func AgainAsUser(t *testing.T, skip string) {
	t.Helper()
	if os.Geteuid() != 0 {
		return
	}
	// The test binary lies where only root can find it.
	dir, err := os.MkdirTemp("/var/tmp", "user") //nolint:usetesting // So does t.TempDir.
	Must(t, err)
	defer os.RemoveAll(dir) //nolint:errcheck // It holds one file of ours.
	binary, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		Lack(t, "cannot find the test binary:", err)
	}
	self := filepath.Join(dir, "test")
	Must(t, os.Chmod(dir, 0o755))
	syscall.ForkLock.RLock() // A child that inherited the open file would keep it from running.
	err = os.WriteFile(self, binary, 0o755)
	syscall.ForkLock.RUnlock()
	Must(t, err)

	cmd := exec.CommandContext(t.Context(), self, "-test.v", "-test.skip="+skip)
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/local/bin:/usr/bin:/bin", "CI=" + os.Getenv("CI")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := cmd.CombinedOutput()
	if cmd.Process == nil {
		Lack(t, "cannot become an ordinary user:", err)
	}
	var remarks []string
	for line := range strings.Lines(string(output)) {
		if !strings.HasPrefix(line, "=== ") && !strings.Contains(line, "--- PASS") {
			remarks = append(remarks, line)
		}
	}
	if t.Log(strings.Join(remarks, "")); err != nil || !strings.Contains(string(output), "--- ") {
		t.Errorf("the tests failed as an ordinary user, or none ran: %v", err)
	}
}
