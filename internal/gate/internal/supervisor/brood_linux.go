package supervisor

import (
	"fmt"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A brood is the processes of a cage: the supervisor's descendants. Each of its
// children is a command's main process or an orphan, and the root of a tree.
//
// To tell whose an orphan is, each command is forked with its number in
// RLIMIT_LOCKS, which Linux inherits through fork, exec and setsid and has long
// ceased to enforce. An orphan that has wiped it ends with any command.
type brood struct {
	setup *Setup
	conn  *Conn[Reply, Request]

	// mu is held to fork and to reap, so while it is held no root can vanish.
	mu       sync.Mutex
	forked   *sync.Cond
	occupied bool
	mains    map[int]*Reply // by process ID, the exits still to send
	patrols  bool           // a look at the limits is scheduled
}

const stray = Everything // the command of an orphan without a number

func newBrood(setup *Setup, conn *Conn[Reply, Request]) *brood {
	b := &brood{setup: setup, conn: conn, mains: map[int]*Reply{}}
	b.forked = sync.NewCond(&b.mu)
	go b.reap()
	return b
}

// label includes the supervisor's ID, to differ from those of a nested cage.
func label(command uint32) uint64 { return uint64(os.Getpid())<<32 | uint64(command) }

// start calls fork and, if that succeeds, answers the request.
func (b *brood) start(command uint32, fork func() (pid int, err error)) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: label(command), Max: unix.RLIM_INFINITY}); err != nil {
		return fmt.Errorf("the limit on file locks (ulimit -x) must be unlimited: %w", err)
	}
	pid, err := fork()
	if err != nil {
		return err
	}
	b.mains[pid] = &Reply{ID: command, Exit: &Exit{}}
	b.occupied = true
	b.forked.Signal()
	b.schedulePatrol(patrolInterval)
	_ = b.conn.Send(Reply{ID: command, Census: Occupied})
	return nil
}

// reap collects every child, and reports main processes and an empty cage.
func (b *brood) reap() {
	b.mu.Lock()
	for {
		for !b.occupied {
			b.forked.Wait()
		}
		b.mu.Unlock()
		_ = unix.Waitid(unix.P_ALL, 0, nil, unix.WEXITED|unix.WNOWAIT|unix.WALL, nil)
		b.mu.Lock()

		exits := b.collect()
		census := Occupied
		if !b.occupied {
			census = Empty
			if len(exits) == 0 {
				exits = append(exits, &Reply{})
			}
		}
		for _, reply := range exits {
			reply.Census = census
			_ = b.conn.Send(*reply)
		}
	}
}

func (b *brood) collect() (exits []*Reply) {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG|unix.WALL, nil)
		if pid <= 0 {
			b.occupied = err != unix.ECHILD
			return exits
		}
		if status.Stopped() { // it asked its parent to trace it
			_ = unix.Kill(pid, unix.SIGKILL)
		} else if reply := b.mains[pid]; reply != nil {
			delete(b.mains, pid)
			reply.Exit.Code = status.ExitStatus()
			if status.Signaled() {
				reply.Exit.Code = 128 + int(status.Signal())
			}
			exits = append(exits, reply)
		}
	}
}

// children yields the children of a process, the dead but unreaped too.
func children(pid int) iter.Seq[int] {
	return func(yield func(int) bool) {
		threads, _ := names(procPath(pid, "task")) // a process that is gone has none
		for _, thread := range threads {
			list, _ := os.ReadFile(procPath(pid, "task/"+thread+"/children"))
			for word := range strings.FieldsSeq(string(list)) {
				if child, err := strconv.Atoi(word); err == nil && !yield(child) {
					return
				}
			}
		}
	}
}

// family returns root and then its descendants.
func family(root int) []int {
	pids := []int{root}
	for next := 0; next < len(pids); next++ {
		pids = slices.AppendSeq(pids, children(pids[next]))
	}
	return pids
}

func (b *brood) commandOf(root int) uint32 {
	if reply := b.mains[root]; reply != nil {
		return reply.ID
	}
	var limit unix.Rlimit
	if unix.Prlimit(root, unix.RLIMIT_LOCKS, nil, &limit) != nil || limit.Cur != label(uint32(limit.Cur)) {
		return stray
	}
	return uint32(limit.Cur)
}

// roots yields the children that end with a command. The caller holds mu.
func (b *brood) roots(command uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		for root := range children(os.Getpid()) {
			if owner := b.commandOf(root); (command == Everything || owner == command || owner == stray) && !yield(root) {
				return
			}
		}
	}
}

// signal sends sig to a command's processes, and reports whether there were
// any. It goes by process groups, which a fork cannot slip out of, and which
// never span commands because sessions do not. The caller holds mu.
func (b *brood) signal(command uint32, sig unix.Signal) (found bool) {
	signalled := map[int]bool{unix.Getpgrp(): true}
	for root := range b.roots(command) {
		found = true
		if sig == 0 {
			break
		}
		pids := family(root)
		for _, pid := range pids {
			if group, err := unix.Getpgid(pid); err == nil && group > 1 && !signalled[group] {
				signalled[group] = true
				_ = unix.Kill(-group, sig)
			}
		}
	}
	return found
}

// insist sends sig to a command's processes, and then repeat until they are
// gone or their grace runs out. It reports whether they are gone.
func (b *brood) insist(command uint32, sig, repeat unix.Signal) bool {
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); sig = repeat {
		b.mu.Lock()
		found := b.occupied && b.signal(command, sig)
		b.mu.Unlock()
		if !found {
			return true
		}
		time.Sleep(time.Millisecond)
	}
	return false
}

const grace = 250 * time.Millisecond

// stop ends a command's processes, politely at first.
func (b *brood) stop(command uint32) {
	if !b.insist(command, unix.SIGINT, 0) && !b.insist(command, unix.SIGTERM, 0) {
		b.kill(command)
	}
}

// kill reports whether it has ended a command's processes. Only one that is
// stuck in the kernel takes longer.
func (b *brood) kill(command uint32) bool {
	b.mu.Lock()
	b.frozen(func() { b.signal(command, unix.SIGKILL) })
	b.mu.Unlock()
	return b.insist(command, unix.SIGKILL, unix.SIGKILL)
}

// frozen calls f while every process is stopped, so that none can outrun it by
// forking. Without a PID namespace that cannot be, and kill has to give chase.
func (b *brood) frozen(f func()) {
	if b.setup.Way != Subreaper && b.setup.proveInit() == nil {
		_ = unix.Kill(-1, unix.SIGSTOP)
		defer func() { _ = unix.Kill(-1, unix.SIGCONT) }()
	}
	f()
}

// exterminate makes sure that no process outlives the supervisor. The kernel
// sees to that for PID 1.
func (b *brood) exterminate() {
	for gone := b.setup.Way != Subreaper; !gone; {
		gone = b.kill(Everything)
	}
}

// mapped returns the files that processes have mapped shared. Writes to them
// raise no event.
func (b *brood) mapped() (paths []string) {
	for _, pid := range family(os.Getpid())[1:] {
		maps, _ := os.ReadFile(procPath(pid, "maps")) // it may have ended
		for line := range strings.Lines(string(maps)) {
			columns, path, isFile := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
			if isFile && strings.HasSuffix(strings.Fields(columns)[1], "s") && !strings.HasSuffix(path, " (deleted)") {
				paths = append(paths, "/"+strings.ReplaceAll(path, `\012`, "\n"))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
