package testkit

import (
	"bytes"
	"os/exec"
	"time"
)

// patience bounds any wait, generously: no test is about speed.
const patience = 3 * time.Minute

// Command returns a pawl that has yet to be started.
func (w *World) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(w.Binary, args...)
	cmd.Dir, cmd.Env = w.Repo, w.Env
	return cmd
}

// A Process is a pawl at work.
type Process struct {
	*exec.Cmd
	w        *World
	out, err bytes.Buffer
}

// Start starts pawl, which is killed at the end of the test.
func (w *World) Start(args ...string) *Process {
	w.Helper()
	return w.Launch(w.Command(args...))
}

// Launch is Start for a command that the test has prepared.
func (w *World) Launch(cmd *exec.Cmd) *Process {
	w.Helper()
	p := &Process{Cmd: cmd, w: w}
	cmd.Stdout, cmd.Stderr = &p.out, &p.err
	w.Must(cmd.Start())
	w.Cleanup(func() {
		if cmd.ProcessState == nil {
			p.Kill()
		}
	})
	return p
}

// Kill is kill -9.
func (p *Process) Kill() Outcome {
	_ = p.Process.Kill() // It may have ended.
	return p.Finish()
}

// Finish waits for the process to end.
func (p *Process) Finish() Outcome {
	defer time.AfterFunc(patience, func() { _ = p.Process.Kill() }).Stop()
	_ = p.Wait() // The exit code says it.
	return Outcome{p.ProcessState.ExitCode(), p.out.String(), p.err.String(), p.w}
}

// Pawl runs pawl to its end.
func (w *World) Pawl(args ...string) Outcome {
	w.Helper()
	return w.Start(args...).Finish()
}

// Until waits for a condition that no event announces.
func (w *World) Until(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("gave up waiting until", what)
		}
	}
}
