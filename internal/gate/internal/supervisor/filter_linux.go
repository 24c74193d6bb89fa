package supervisor

import (
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// A policy is the system call filter of commands. It denies the few calls that
// lead around mounts, namespaces and Landlock.
type policy struct {
	sharedHost bool  // the network and the process IDs are the host's
	checked    bool  // the supervisor rules on sockets
	spared     []int // the targets that no signal may have
}

// An architecture holds the numbers that a filter depends on.
type architecture struct {
	audit uint32

	ioctl, socket, connect, listen, sendto, sendmsg, sendmmsg uint32
	clone, unshare, prlimit                                   uint32
	keyrings                                                  []uint32 // add_key, request_key, keyctl
	signals                                                   []uint32 // kill, tkill, tgkill, rt_sigqueueinfo, rt_tgsigqueueinfo
}

func architectures() map[string]architecture {
	return map[string]architecture{
		"amd64": {
			audit: unix.AUDIT_ARCH_X86_64,
			ioctl: 16, socket: 41, connect: 42, listen: 50, sendto: 44, sendmsg: 46, sendmmsg: 307,
			clone: 56, unshare: 272, prlimit: 302,
			keyrings: []uint32{248, 249, 250}, signals: []uint32{62, 200, 234, 129, 297},
		},
		"arm64": {
			audit: unix.AUDIT_ARCH_AARCH64,
			ioctl: 29, socket: 198, connect: 203, listen: 201, sendto: 206, sendmsg: 211, sendmmsg: 269,
			clone: 220, unshare: 97, prlimit: 261,
			keyrings: []uint32{217, 218, 219}, signals: []uint32{129, 130, 131, 138, 240},
		},
	}
}

// Newer calls have the same number everywhere.
const (
	sysIOUringSetup = 425
	sysPidfdOpen    = 434
	sysClone3       = 435

	x32Calls = 0x40000000 // and above
)

// code is a piece of a filter.
type code = []bpf.Instruction

func (p policy) program(a architecture) code {
	allow, ask := verdict(unix.SECCOMP_RET_ALLOW), verdict(unix.SECCOMP_RET_USER_NOTIF)
	kill := verdict(unix.SECCOMP_RET_KILL_PROCESS)
	noUserNamespace := slices.Concat(argument(0), ifAnyBit(unix.CLONE_NEWUSER, fail(unix.EPERM)), allow)

	internet := allow
	if p.sharedHost {
		tcp := fail(unix.EACCES)
		if p.checked {
			tcp = ask
		}
		const typeBits = 0xf
		internet = slices.Concat(
			argument(1), code{bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: typeBits}},
			ifOneOf([]uint32{unix.SOCK_STREAM}, argument(2), ifOneOf([]uint32{0, unix.IPPROTO_TCP}, tcp)),
			fail(unix.EPROTONOSUPPORT))
	}
	program := slices.Concat(
		// Another calling convention would give every number another meaning.
		word(4), code{bpf.JumpIf{Cond: bpf.JumpEqual, Val: a.audit, SkipTrue: 1}}, kill,
		word(0), code{bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32Calls, SkipTrue: 1}}, fail(unix.ENOSYS),
		// A filter cannot see what io_uring and clone3 are asked, and keyrings hold credentials.
		ifOneOf(append([]uint32{sysIOUringSetup, sysClone3}, a.keyrings...), fail(unix.ENOSYS)),
		ifOneOf([]uint32{a.clone, a.unshare}, noUserNamespace),
		ifOneOf([]uint32{a.ioctl}, argument(1), ifOneOf([]uint32{unix.TIOCSTI, unix.TIOCLINUX}, fail(unix.EPERM)), allow),
		// Some other families, such as vsock, pay no heed to network namespaces.
		ifOneOf([]uint32{a.socket}, argument(0),
			ifOneOf([]uint32{unix.AF_UNIX, unix.AF_NETLINK}, allow),
			ifOneOf([]uint32{unix.AF_INET, unix.AF_INET6}, internet),
			fail(unix.EAFNOSUPPORT)),
	)
	if p.checked {
		program = append(program, ifOneOf([]uint32{a.connect, a.listen}, ask)...)
	}
	if p.sharedHost {
		var spared []uint32
		for _, pid := range p.spared {
			spared = append(spared, uint32(pid))
		}
		noFastOpen := slices.Concat(ifAnyBit(unix.MSG_FASTOPEN, fail(unix.EOPNOTSUPP)), allow) // it connects
		program = slices.Concat(program,
			ifOneOf([]uint32{a.sendto, a.sendmmsg}, argument(3), noFastOpen),
			ifOneOf([]uint32{a.sendmsg}, argument(2), noFastOpen),
			ifOneOf(append([]uint32{sysPidfdOpen}, a.signals...), argument(0), ifOneOf(spared, fail(unix.EPERM)), allow),
			// A low limit would end another process as surely as a signal.
			ifOneOf([]uint32{a.prlimit}, argument(0), ifOneOf([]uint32{0}, allow), fail(unix.EPERM)),
		)
	}
	return append(program, allow...)
}

// word loads from struct seccomp_data.
func word(offset uint32) code { return code{bpf.LoadAbsolute{Off: offset, Size: 4}} }

// argument loads the low half of an argument. The kernel ignores the high half
// of each that is tested here, so a filter must too.
func argument(i uint32) code { return word(16 + 8*i) }

func verdict(action uint32) code { return code{bpf.RetConstant{Val: action}} }

func fail(errno unix.Errno) code { return verdict(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// ifOneOf runs then if the loaded word is among values.
func ifOneOf(values []uint32, then ...code) (c code) {
	body := slices.Concat(then...)
	for i, value := range values {
		c = append(c, bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipTrue: uint8(len(values) - i)})
	}
	return slices.Concat(c, code{bpf.Jump{Skip: uint32(len(body))}}, body)
}

func ifAnyBit(bits uint32, then code) code {
	return append(code{bpf.JumpIf{Cond: bpf.JumpBitsSet, Val: bits, SkipFalse: uint8(len(then))}}, then...)
}

// enforce filters the calling thread, and what it forks. If p is checked it
// returns the descriptor on which questions arrive, and otherwise -1.
func (p policy) enforce() (listener int, err error) {
	raw, err := bpf.Assemble(p.program(architectures()[runtime.GOARCH]))
	if err != nil {
		return -1, err
	}
	filter := make([]unix.SockFilter, len(raw))
	for i, r := range raw {
		filter[i] = unix.SockFilter{Code: r.Op, Jt: r.Jt, Jf: r.Jf, K: r.K}
	}
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW) // or older kernels slow commands down
	if p.checked {
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	switch {
	case errno != 0:
		return -1, os.NewSyscallError("seccomp", errno)
	case !p.checked:
		return -1, nil
	}
	return int(fd), nil
}
