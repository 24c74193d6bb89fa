package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"pawl/internal/event"
	"pawl/internal/gate/internal/cage"
)

// A Command is a program to run in a cage. Its output is redacted on the way.
// What it leaves in the background can go on writing after its end.
type Command struct {
	Argv    []string
	Env     []string      // added to the cage's
	Stdin   *os.File      // nil for an empty one
	Stdout  io.Writer     // nil to discard
	Stderr  io.Writer     // nil to share Stdout's stream
	Timeout time.Duration // zero for none
}

// An Exit is how a command ended.
type Exit struct {
	Code    int           `json:"code"`
	Stopped string        `json:"stopped,omitempty"` // why pawl ended it, as a clause
	Denied  []string      `json:"denied,omitempty"`  // hosts that the proxy refused meanwhile
	Took    time.Duration `json:"took"`
}

// Failed reports whether the command did anything but end by itself with status 0.
func (e Exit) Failed() bool { return e.Code != 0 || e.Stopped != "" }

// Ending says what the command did, to follow its name.
func (e Exit) Ending() string {
	if e.Stopped != "" {
		return "was stopped because " + e.Stopped
	}
	return fmt.Sprint("exited ", e.Code)
}

// A Job is a command that has started.
type Job struct {
	process *cage.Process
	done    chan struct{}
	exit    Exit

	mu      sync.Mutex
	stopped string
}

// Run runs cmd to its end. If ctx ends first, so does the command's whole tree,
// and Run returns ctx's error.
func (c *Cage) Run(ctx context.Context, cmd Command) (Exit, error) {
	if err := ctx.Err(); err != nil {
		return Exit{}, err
	}
	job, err := c.start(cmd)
	if err != nil {
		return Exit{}, err
	}
	defer context.AfterFunc(ctx, func() { job.Stop("it was interrupted") })()
	exit := job.Exit()
	c.settle(Outcome{Exit: exit.Code, Error: exit.Stopped})
	return exit, ctx.Err()
}

// Start starts cmd in the background.
func (c *Cage) Start(cmd Command) (*Job, error) {
	job, err := c.start(cmd)
	if err == nil {
		c.thread.Stage(Outcome{Lingering: true})
	}
	return job, err
}

func (c *Cage) start(cmd Command) (*Job, error) {
	if len(cmd.Argv) == 0 {
		return nil, errors.New("start a command: it is empty")
	}
	if err := c.intend(Execute, strings.Join(cmd.Argv, " ")); err != nil {
		return nil, err
	}
	began := time.Now()
	process, streams, err := c.spawn(cmd)
	if err != nil {
		c.settle(c.gate.outcome(err))
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return nil, &event.BlockedError{Missing: cmd.Argv[0] + " was not found", Remedy: "install it, or add its folder to PATH"}
		}
		return nil, fmt.Errorf("start %s in the cage: %w", cmd.Argv[0], err)
	}
	job := &Job{process: process, done: make(chan struct{})}
	go func() {
		defer close(job.done)
		if cmd.Timeout > 0 {
			defer time.AfterFunc(cmd.Timeout, func() { job.Stop(fmt.Sprintf("it ran past its limit of %v", cmd.Timeout)) }).Stop()
		}
		<-process.Done()
		for _, s := range streams {
			s.await()
		}
		job.mu.Lock()
		defer job.mu.Unlock()
		exit := process.Exit()
		job.exit = Exit{Code: exit.Code, Stopped: exit.Limit, Denied: c.takeDenied(), Took: time.Since(began)}
		if job.stopped != "" {
			job.exit.Stopped = job.stopped
		} else if why := c.evicted.Load(); why != nil {
			job.exit.Stopped = *why
		}
	}()
	return job, nil
}

func (c *Cage) spawn(cmd Command) (_ *cage.Process, streams []*stream, _ error) {
	var ends []*os.File
	for _, w := range []io.Writer{cmp.Or(cmd.Stdout, io.Discard), cmd.Stderr} {
		if w == nil {
			break
		}
		ours, theirs, err := os.Pipe()
		if err != nil {
			return nil, nil, err
		}
		defer theirs.Close()
		ends, streams = append(ends, theirs), append(streams, newStream(ours, c.gate.Secrets.Writer(w)))
	}
	process, err := c.cage.Start(cage.Command{
		Argv: cmd.Argv, Env: slices.Concat(c.extraEnv, cmd.Env), Stdin: cmd.Stdin, Stdout: ends[0], Stderr: ends[len(ends)-1],
	})
	return process, streams, err
}

// Done is closed when the command has ended and its output has been passed on.
func (j *Job) Done() <-chan struct{} { return j.done }

// Exit waits for the command's end.
func (j *Job) Exit() Exit {
	<-j.done
	return j.exit
}

// Stop ends the command's whole tree, for the reason why.
func (j *Job) Stop(why string) {
	j.mu.Lock()
	defer j.mu.Unlock() // Exit waits for the last descendant too.
	j.stopped = why
	j.process.Stop()
}

// Feed returns a Stdin that holds content and then ends. The caller closes it.
func Feed(content []byte) (*os.File, error) {
	r, w, err := os.Pipe()
	if err == nil {
		go func() {
			defer w.Close()
			_, _ = w.Write(content) // A program need not read it.
		}()
	}
	return r, err
}
