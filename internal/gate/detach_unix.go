//go:build unix

package gate

import (
	"os"
	"os/exec"
	"syscall"
)

// Detach starts another pawl with args, in a session of its own and with no
// terminal, so that nothing which befalls this process reaches it.
func Detach(environ []string, args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{Path: self, Args: append([]string{"pawl"}, args...), Env: environ, Dir: "/", SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // Its result is in the journal.
	return nil
}
