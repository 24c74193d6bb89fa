package cage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"pawl/internal/gate/internal/supervisor"
)

var errClosed = fmt.Errorf("the cage has ended: %w", fs.ErrClosed)

// A link matches a supervisor's replies with the calls that wait for them.
type link struct {
	child    *supervisor.Child
	ended    chan struct{}
	occupied atomic.Bool // as of the last census

	mu        sync.Mutex
	reaping   bool // from then on, the supervisor's ID may be another's
	lastID    uint32
	calls     map[uint32]chan answer
	processes map[uint32]*Process // nil once the link has ended
}

type answer struct {
	supervisor.Reply
	files []*os.File
}

func (a answer) result() (answer, error) {
	if a.Fault != nil {
		return answer{}, a.Fault
	}
	return a, nil
}

func newLink(child *supervisor.Child) *link {
	l := &link{child: child, ended: make(chan struct{}), calls: map[uint32]chan answer{}, processes: map[uint32]*Process{}}
	go l.receive()
	return l
}

func (l *link) receive() {
	for {
		reply, files, err := l.child.Receive()
		if err != nil {
			break
		}
		if reply.Census != supervisor.NotTaken {
			l.occupied.Store(reply.Census == supervisor.Occupied)
		}
		l.deliver(answer{reply, files})
	}
	l.child.Hangup()
	l.mu.Lock()
	l.reaping = true
	l.mu.Unlock()
	_ = l.child.Wait() // fails only if it has been waited for
	l.occupied.Store(false)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range l.processes {
		p.finish(Exit{Code: killed})
	}
	l.processes = nil
	close(l.ended)
}

func (l *link) deliver(a answer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if p := l.processes[a.ID]; p != nil && a.Exit != nil {
		p.finish(*a.Exit)
	}
	if a.Exit != nil || a.Fault != nil {
		delete(l.processes, a.ID)
	}
	if waiting := l.calls[a.ID]; waiting != nil {
		delete(l.calls, a.ID)
		waiting <- a
	} else {
		closeAll(a.files)
	}
}

// call sends a request and waits for its answer. p is the Process that the
// request starts, if any.
func (l *link) call(ctx context.Context, r supervisor.Request, p *Process, files ...*os.File) (answer, error) {
	waiting := make(chan answer, 1)
	l.mu.Lock()
	if l.processes == nil {
		l.mu.Unlock()
		return answer{}, errClosed
	}
	l.lastID++
	r.ID = l.lastID
	l.calls[r.ID] = waiting
	if p != nil {
		p.id, l.processes[r.ID] = r.ID, p
	}
	l.mu.Unlock()

	err := l.child.Send(r, files...)
	if errors.Is(err, syscall.EPIPE) || errors.Is(err, fs.ErrClosed) {
		err = errClosed
	}
	if err == nil {
		select {
		case a := <-waiting:
			return a.result()
		case <-l.ended:
			err = errClosed
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.calls, r.ID)
	delete(l.processes, r.ID)
	if len(waiting) > 0 { // It came just before the end.
		return (<-waiting).result()
	}
	return answer{}, err
}

// ask is call for the requests that always end soon.
func (l *link) ask(r supervisor.Request) (answer, error) { return l.call(context.Background(), r, nil) }

// abort kills a supervisor that has started no command, and may be busy.
func (l *link) abort() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.reaping {
		l.child.Kill()
	}
}

func closeAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}
