// Package cli is the pawl command. It reads flags, starts or follows runs, and
// prints; every decision is made below it.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/fleet"
	"pawl/internal/gate"
	"pawl/internal/view"
)

// An app is one invocation.
type app struct {
	environ  []string
	stdin    *os.File
	out, err view.Screen

	dir  string // -C
	json bool

	began bool // the arguments were accepted

	// These are set by open.
	engine    *engine.Engine
	workspace string // canonical

	fleet    *fleet.Client // of a command that withFleetNews has wrapped
	keyboard keyboard
}

// An exit ends a command with a code, and has been explained already.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit ", int(e)) }

func exitWith(code int) error {
	if code == 0 {
		return nil
	}
	return exit(code)
}

// Main runs pawl, and returns its exit code.
func Main(args, environ []string, stdin *os.File, stdout, stderr io.Writer) int {
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	defer stop()
	getenv := gate.Getenv(environ)
	a := &app{environ: environ, stdin: stdin, out: view.NewScreen(stdout, getenv), err: view.NewScreen(stderr, getenv)}
	root := a.root()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.began {
		err = event.Usagef("%v\nSee %s --help.", err, cmd.CommandPath())
	}
	if a.engine != nil {
		if closing := a.engine.Close(); err == nil {
			err = closing
		}
	}
	return a.exitCode(err)
}

// exitCode returns the code that err means, and explains err unless that has been done.
func (a *app) exitCode(err error) int {
	if err == nil {
		return 0
	}
	if code, ok := err.(exit); ok { //nolint:errorlint // One that is joined to a fault must not hide it.
		return int(code)
	}
	if errors.Is(err, context.Canceled) {
		return 130
	}
	a.err.Linef("pawl: %v", err)
	switch {
	case errors.As(err, new(*event.UsageError)):
		return 2
	case errors.As(err, new(*event.BlockedError)):
		return 4
	default:
		return 1
	}
}
