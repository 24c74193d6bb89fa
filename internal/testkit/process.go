package testkit

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"pawl/internal/delivery"
	"pawl/internal/rundir"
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

// An Outcome is how pawl ended.
type Outcome struct {
	Code     int
	Out, Err string
	w        *World
}

// Exits ends the test unless pawl exited with code.
func (o Outcome) Exits(code int) Outcome {
	o.w.Helper()
	if o.Code != code {
		o.w.Fatalf("exit %d, want %d\nstdout:\n%s\nstderr:\n%s", o.Code, code, o.Out, o.Err)
	}
	return o
}

// Ends is Exits for a run with --json, which must also have this status and so
// many fixes.
func (o Outcome) Ends(code int, status delivery.Status, fixes int) Outcome {
	o.w.Helper()
	if r := o.Exits(code).Result(); r.Status != status || r.Fixes != fixes {
		o.w.Fatalf("%s after %d fixes, want %s after %d: %s %q", r.Status, r.Fixes, status, fixes, r.Reason, r.Notes)
	}
	return o
}

// Rows decodes each line that pawl printed with --json.
func Rows[T any](o Outcome) (rows []T) {
	o.w.Helper()
	for line := range strings.Lines(o.Out) {
		var row T
		o.w.Must(json.Unmarshal([]byte(line), &row))
		rows = append(rows, row)
	}
	return rows
}

// Result returns the last line of a run with --json.
func (o Outcome) Result() rundir.Result {
	o.w.Helper()
	rows := Rows[rundir.Result](o)
	if len(rows) == 0 || rows[len(rows)-1].Type != "result" {
		o.w.Fatalf("no result\nstdout:\n%s\nstderr:\n%s", o.Out, o.Err)
	}
	return rows[len(rows)-1]
}

// File returns the content of a file in the run's directory.
func (o Outcome) File(name string) string {
	o.w.Helper()
	return o.w.Text(filepath.Join(o.Result().Dir, name))
}

// Review returns a review in the run's directory, such as "review-1".
func (o Outcome) Review(name string) (review delivery.Review) {
	o.w.Helper()
	o.w.Must(json.Unmarshal([]byte(o.File(name+".json")), &review))
	return review
}

// Holds fails the test unless text holds each of parts.
func (w *World) Holds(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// Lacks fails the test if text holds any of parts.
func (w *World) Lacks(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			w.Errorf("%q must not be in:\n%s", part, text)
		}
	}
}
