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
