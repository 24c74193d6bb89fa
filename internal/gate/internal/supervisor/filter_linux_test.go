package supervisor

import (
	"encoding/binary"
	"testing"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// judge runs a filter on one call. The VM reads words big-endian.
func judge(t *testing.T, program code, audit, call uint32, args ...uint64) uint32 {
	t.Helper()
	vm, err := bpf.NewVM(program)
	if err != nil {
		t.Fatal(err)
	}
	data := make([]byte, 64)
	binary.BigEndian.PutUint32(data, call)
	binary.BigEndian.PutUint32(data[4:], audit)
	for i, arg := range args {
		binary.BigEndian.PutUint64(data[16+8*i:], arg<<32|arg>>32)
	}
	action, err := vm.Run(data)
	if err != nil {
		t.Fatal(err)
	}
	return uint32(action)
}

func TestFilter(t *testing.T) {
	const (
		allow, ask, errno = unix.SECCOMP_RET_ALLOW, unix.SECCOMP_RET_USER_NOTIF, unix.SECCOMP_RET_ERRNO
		eperm, enosys     = errno | uint32(unix.EPERM), errno | uint32(unix.ENOSYS)
		high, spared      = 1 << 32, 77
	)
	policies := [2]policy{{}, {sharedHost: true, checked: true, spared: []int{-1, spared}}}
	for name, a := range architectures() {
		for i, c := range []struct {
			call uint32
			args []uint64
			want [2]uint32 // with namespaces, and without
		}{
			{a.clone, []uint64{unix.CLONE_VM}, [2]uint32{allow, allow}},
			{a.clone, []uint64{unix.CLONE_VM | unix.CLONE_NEWUSER}, [2]uint32{eperm, eperm}},
			{a.unshare, []uint64{unix.CLONE_NEWUSER}, [2]uint32{eperm, eperm}},
			{sysClone3, nil, [2]uint32{enosys, enosys}},
			{sysIOUringSetup, nil, [2]uint32{enosys, enosys}},
			{a.keyrings[2], nil, [2]uint32{enosys, enosys}},
			{x32Calls | a.socket, nil, [2]uint32{enosys, enosys}},
			{a.ioctl, []uint64{0, unix.TCGETS}, [2]uint32{allow, allow}},
			{a.ioctl, []uint64{0, high | unix.TIOCSTI}, [2]uint32{eperm, eperm}},
			{a.socket, []uint64{unix.AF_UNIX}, [2]uint32{allow, allow}},
			{a.socket, []uint64{high | unix.AF_VSOCK}, [2]uint32{errno | uint32(unix.EAFNOSUPPORT), errno | uint32(unix.EAFNOSUPPORT)}},
			{a.socket, []uint64{unix.AF_INET6, unix.SOCK_STREAM | unix.SOCK_CLOEXEC}, [2]uint32{allow, ask}},
			{a.socket, []uint64{unix.AF_INET, unix.SOCK_DGRAM}, [2]uint32{allow, errno | uint32(unix.EPROTONOSUPPORT)}},
			{a.socket, []uint64{unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_MPTCP}, [2]uint32{allow, errno | uint32(unix.EPROTONOSUPPORT)}},
			{a.connect, nil, [2]uint32{allow, ask}},
			{a.sendto, []uint64{3, 0, 0, unix.MSG_NOSIGNAL}, [2]uint32{allow, allow}},
			{a.sendmsg, []uint64{3, 0, unix.MSG_FASTOPEN}, [2]uint32{allow, errno | uint32(unix.EOPNOTSUPP)}},
			{a.signals[0], []uint64{spared + 1}, [2]uint32{allow, allow}},
			{a.signals[0], []uint64{high | spared}, [2]uint32{allow, eperm}},
			{a.signals[0], []uint64{1<<64 - 1}, [2]uint32{allow, eperm}},
			{a.prlimit, []uint64{0}, [2]uint32{allow, allow}},
			{a.prlimit, []uint64{spared + 1}, [2]uint32{allow, eperm}},
		} {
			for j, p := range policies {
				if got := judge(t, p.program(a), a.audit, c.call, c.args...); got != c.want[j] {
					t.Errorf("%s, case %d, %+v: %#x; want %#x", name, i, p, got, c.want[j])
				}
			}
		}
		if got := judge(t, policies[0].program(a), unix.AUDIT_ARCH_I386, 0); got != unix.SECCOMP_RET_KILL_PROCESS {
			t.Errorf("%s, a call of another architecture: %#x", name, got)
		}
	}
}

func TestOnlyPID1MaySignalEveryone(t *testing.T) {
	if (&Setup{Outside: []uint64{0, 0, 0}}).proveInit() == nil {
		t.Error("a test passed for PID 1 of a cage")
	}
}
