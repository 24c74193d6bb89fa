package cage

import (
	"context"
	"errors"
	"fmt"
	"os"

	"pawl/internal/gate/internal/supervisor"
)

// killed is the exit code after SIGKILL.
const killed = 128 + 9

// A Command is a program to run in a cage.
type Command struct {
	Argv []string // Argv[0] is looked up on the cage's PATH
	Env  []string // added to the cage's environment

	// The caller keeps and closes these; nil means /dev/null. A command can open
	// /dev/stdout only if that is a pipe or a file that it may write anyway.
	Stdin, Stdout, Stderr *os.File
}

// A Process is a started Command, with all that it has started in turn.
type Process struct {
	link *link
	id   uint32
	done chan struct{}
	exit Exit
}

// Start starts cmd in Dir. The error for a missing program matches fs.ErrNotExist.
func (c *Cage) Start(cmd Command) (*Process, error) {
	if len(cmd.Argv) == 0 {
		return nil, errors.New("start a command: it is empty")
	}
	request := supervisor.Request{Op: supervisor.OpStart, Argv: cmd.Argv, Env: cmd.Env}
	var files []*os.File
	for i, f := range []*os.File{cmd.Stdin, cmd.Stdout, cmd.Stderr} {
		if f == nil {
			continue
		}
		if f.Fd() == ^uintptr(0) {
			return nil, fmt.Errorf("start %s: %s: %w", cmd.Argv[0], f.Name(), os.ErrClosed)
		}
		request.Streams[i], files = true, append(files, f)
	}
	p := &Process{link: c.link, done: make(chan struct{})}
	if _, err := c.call(context.Background(), request, p, files...); err != nil {
		return nil, fmt.Errorf("start %s: %w", cmd.Argv[0], err)
	}
	return p, nil
}

func (p *Process) finish(exit Exit) {
	p.exit = exit
	close(p.done)
}

// Done is closed when the main process has ended. What that left in the
// background lives on until Stop, StopAll or Close.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exit waits for Done, and returns how the main process ended.
func (p *Process) Exit() Exit {
	<-p.done
	return p.exit
}

// Stop sends SIGINT, SIGTERM and SIGKILL to all the command's processes, also
// after Done. It returns as soon as they are gone, and within a second.
func (p *Process) Stop() { p.link.stop(p.id) }

// StopAll is Stop for every command at once.
func (c *Cage) StopAll() { c.stop(supervisor.Everything) }

func (l *link) stop(command uint32) {
	if l.occupied.Load() {
		_, _ = l.ask(supervisor.Request{Op: supervisor.OpStop, Command: command}) // fails only if the cage has ended
	}
}

// Survivors reports whether any process is alive in the cage, and which files
// they have mapped shared. If there is none, it makes no system call.
func (c *Cage) Survivors() (live bool, mapped []string) {
	if !c.occupied.Load() {
		return false, nil
	}
	a, err := c.ask(supervisor.Request{Op: supervisor.OpMapped})
	return err == nil, a.Names
}
