package supervisor

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	processName = "pawl-cage"
	socketFD    = 3
)

// A Child is pawl's handle on a supervisor.
type Child struct {
	*Conn[Request, Reply]
	pid     int
	way     Way
	outside []uint64 // pawl's namespaces
}

// Ways returns the ways worth trying for a workspace, best first.
func Ways(workspace string) []Way {
	switch {
	case os.Geteuid() != 0:
		return []Way{Unprivileged, Subreaper}
	case foreign(workspace): // a user namespace would not map its owner
		return []Way{Privileged, Subreaper}
	}
	return []Way{Privileged, Unprivileged, Subreaper}
}

// foreign reports whether path belongs to another user.
func foreign(path string) bool {
	var st unix.Stat_t
	return unix.Stat(path, &st) == nil && int(st.Uid) != os.Geteuid()
}

// Launch starts a supervisor, which waits for its Setup.
func Launch(way Way) (*Child, error) {
	outside, err := namespaces()
	if err != nil {
		return nil, unavailable(err)
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(pair[1])
	child := &Child{Conn: newConn[Request, Reply](pair[0]), way: way, outside: outside}
	child.pid, err = syscall.ForkExec("/proc/self/exe", []string{processName}, &syscall.ProcAttr{
		Dir: "/",
		// Several goroutines sit in system calls, and none should wait for a processor.
		Env:   []string{"GOMAXPROCS=4"},
		Files: []uintptr{2, 2, 2, socketFD: uintptr(pair[1])},
		Sys:   way.attributes(),
	})
	if err != nil {
		child.Close()
		return nil, unavailable(fmt.Errorf("start a supervisor: %w", err))
	}
	return child, nil
}

// Setup returns what c needs to build the cage of spec.
func (c *Child) Setup(spec Spec) *Setup {
	return &Setup{Spec: spec, Way: c.way, RuntimeDir: os.Getenv("XDG_RUNTIME_DIR"), Outside: c.outside}
}

// Dismiss ends and releases a supervisor that has had no Setup.
func (c *Child) Dismiss() error {
	c.Kill()
	return errors.Join(c.Wait(), c.Close())
}

// attributes gives the supervisor a session of its own, so that it has no
// terminal and outlives a signal to pawl's process group. Pdeathsig is left
// out because it fires when the starting thread ends, not the process.
func (w Way) attributes() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	if w != Subreaper {
		attr.Cloneflags = unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC
	}
	if w == Unprivileged {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		attr.AmbientCaps = []uintptr{
			unix.CAP_SYS_ADMIN, unix.CAP_SETPCAP, unix.CAP_SYS_PTRACE,
			unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE,
			unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN, // overlayfs acts with these
		}
	}
	return attr
}

// Kill ends a supervisor that has started no command. It must come before Wait.
func (c *Child) Kill() { _ = unix.Kill(c.pid, unix.SIGKILL) }

// Wait returns when the supervisor, and so every process of its cage, has ended.
func (c *Child) Wait() error {
	for {
		if _, err := unix.Wait4(c.pid, nil, 0, nil); err != unix.EINTR {
			return err
		}
	}
}

// namespaces identifies the namespaces that a supervisor changes wholesale.
func namespaces() ([]uint64, error) {
	var ids []uint64
	for _, kind := range []string{"pid", "mnt", "net"} {
		var st unix.Stat_t
		if err := unix.Stat("/proc/self/ns/"+kind, &st); err != nil {
			return nil, fmt.Errorf("find the %s namespace: %w", kind, err)
		}
		ids = append(ids, st.Ino)
	}
	return ids, nil
}

// proveInit succeeds only in PID 1 of namespaces that Launch made: its parent
// is out of sight, and it shares none of them with that parent.
func (s *Setup) proveInit() error {
	own, err := namespaces()
	if err != nil {
		return err
	}
	shared := slices.ContainsFunc(own, func(id uint64) bool { return slices.Contains(s.Outside, id) })
	if os.Getpid() != 1 || os.Getppid() != 0 || len(s.Outside) != len(own) || shared {
		return errors.New("the supervisor is not PID 1 of its own namespaces")
	}
	return nil
}

// unavailable marks err as ErrUnavailable, without changing its text.
func unavailable(err error) error { return &Fault{Text: err.Error(), Unavailable: true} }
