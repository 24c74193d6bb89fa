package gate

import "golang.org/x/sys/unix"

// memory returns the size of the machine's memory in bytes.
func memory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // It fails only on a bad pointer.
	return int64(info.Totalram) * int64(info.Unit)
}
