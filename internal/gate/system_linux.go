package gate

import (
	"os"

	"golang.org/x/sys/unix"
)

// memory returns the size of the machine's memory in bytes.
func memory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // It fails only on a bad pointer.
	return int64(info.Totalram) * int64(info.Unit)
}

// backlog returns how many bytes wait in a pipe, and whether a writer holds it.
func backlog(pipe *os.File) (size int64, held bool) {
	raw, _ := pipe.SyscallConn() // It fails only for a nil file.
	_ = raw.Control(func(fd uintptr) {
		state := []unix.PollFd{{Fd: int32(fd)}}
		_, _ = unix.Poll(state, 0)
		n, _ := unix.IoctlGetUint32(int(fd), unix.TIOCINQ)
		size, held = int64(n), state[0].Revents&unix.POLLHUP == 0
	})
	return size, held
}

// socketPair returns two joined sockets. Closing ours interrupts its reader.
func socketPair() (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	_ = unix.SetNonblock(fds[0], true) // It fails only on a bad descriptor.
	return os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket"), nil
}
