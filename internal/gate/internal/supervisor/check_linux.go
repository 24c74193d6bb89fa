package supervisor

import (
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The supervisor rules on the socket calls that this kernel cannot judge. A
// command's second thread can change an address after it has passed, so the
// checks only stand between commands and this machine's own servers. What
// keeps them from other machines is loopbackSocket or the network namespace.

// A question is a struct seccomp_notif: a system call that waits for a ruling.
type question struct {
	id     uint64
	thread uint32
	_      uint32
	call   uint32
	_      uint32
	_      uint64
	args   [6]uint64
}

// A ruling is a struct seccomp_notif_resp.
type ruling struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// A gift is a struct seccomp_notif_addfd.
type gift struct {
	id                              uint64
	flags, source, target, newFlags uint32
}

const ioctlAddFD = 0x40182103 // SECCOMP_IOCTL_NOTIF_ADDFD

// errProceed lets the kernel perform a call as it was made.
var errProceed = errors.New("proceed")

func ioctl[T any](fd int, request uintptr, arg *T) (int, error) {
	for {
		n, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(arg)))
		if errno == 0 {
			return int(n), nil
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}

// check answers the questions on listener until nobody is left to ask.
func (n *network) check(listener int) {
	defer unix.Close(listener)
	calls := architectures()[runtime.GOARCH]
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); err != nil {
			continue
		}
		if ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		var q question
		if _, err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &q); err != nil {
			continue // the caller was interrupted
		}
		value, err := 0, errProceed
		switch q.call {
		case calls.socket:
			value, err = q.giveSocket(listener)
		case calls.listen:
			_ = n.adopt(q.descriptor("fd")) // listen itself reports a bad descriptor
		case calls.connect:
			err = n.ruleOnConnect(listener, &q)
		}
		r := ruling{id: q.id, value: int64(value)}
		if errno := unix.EACCES; errors.Is(err, errProceed) {
			r.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		} else if err != nil {
			errors.As(err, &errno)
			r.errno = -int32(errno)
		}
		_, _ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &r) // fails if the caller has died
	}
}

// descriptor returns the path in /proc of the call's first argument.
func (q *question) descriptor(folder string) string {
	return procPath(int(q.thread), folder+"/"+strconv.Itoa(int(int32(q.args[0]))))
}

// giveSocket performs a call of socket, and returns the caller's new descriptor.
func (q *question) giveSocket(listener int) (int, error) {
	socket, err := loopbackSocket(int(int32(q.args[0])), int(q.args[1]&unix.SOCK_NONBLOCK))
	if err != nil {
		return 0, err
	}
	defer socket.Close()
	return ioctl(listener, ioctlAddFD, &gift{id: q.id, source: uint32(socket.Fd()), newFlags: uint32(q.args[1] & unix.SOCK_CLOEXEC)})
}

func (n *network) ruleOnConnect(listener int, q *question) error {
	var address [unix.SizeofSockaddrAny]byte
	size := min(int(uint32(q.args[2])), len(address))
	local := unix.Iovec{Base: &address[0]}
	local.SetLen(size)
	if _, err := unix.ProcessVMReadv(int(q.thread), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(q.args[1]), Len: size}}, 0); err != nil {
		return err
	}
	family := int(binary.NativeEndian.Uint16(address[:]))
	if family == unix.AF_UNIX {
		path, _, _ := strings.Cut(string(address[2:]), "\x00")
		return n.ruleOnUnix(int(q.thread), path)
	}
	if !n.shared || family != unix.AF_INET && family != unix.AF_INET6 {
		return errProceed
	}
	if !isLoopback(family, address[:]) {
		return unix.ENETUNREACH
	}
	port := int(binary.BigEndian.Uint16(address[2:]))
	n.mu.Lock()
	forward, forwarded := n.forwards[port]
	n.mu.Unlock()
	switch {
	case forwarded && n.serves(forward):
		return q.connectTo(listener, family, forward)
	case n.serves(port):
		return errProceed
	}
	return unix.ECONNREFUSED
}

// isLoopback reports whether a sockaddr means this machine, as the zero address does too.
func isLoopback(family int, sockaddr []byte) bool {
	ip := string(sockaddr[4:8])
	if family == unix.AF_INET6 {
		zeros, v6 := strings.Repeat("\x00", 15), string(sockaddr[8:24])
		var mapped bool
		if ip, mapped = strings.CutPrefix(v6, zeros[:10]+"\xff\xff"); !mapped {
			return v6[:15] == zeros && v6[15] <= 1
		}
	}
	return ip[0] == 127 || ip == "\x00\x00\x00\x00"
}

// ruleOnUnix allows the sockets that lie where commands could have made them.
func (n *network) ruleOnUnix(thread int, path string) error {
	if path == "" { // an abstract name
		if n.shared && n.abi < abiScopes {
			return unix.EACCES
		}
		return errProceed
	}
	if own, ok := strings.CutPrefix(path, "/proc/self/"); ok {
		path = procPath(thread, own)
	} else if path[0] != '/' {
		path = procPath(thread, "cwd/"+path)
	}
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	target, err := os.Readlink(handlePath(fd))
	if err != nil || !withinAny(target, n.writable) || !onWritableMount(handlePath(fd)) {
		return unix.EACCES
	}
	return errProceed
}

// connectTo performs a call of connect, to another port, by swapping the
// caller's socket for a connected one.
func (q *question) connectTo(listener, family, port int) error {
	info, err := os.ReadFile(q.descriptor("fdinfo"))
	if err != nil {
		return unix.EBADF
	}
	flags, _ := strconv.ParseUint(field(info, "flags"), 8, 32)
	address := localhost(port)
	if family == unix.AF_INET6 {
		address = &unix.SockaddrInet6{Addr: [16]byte{10: 0xff, 0xff, 127, 0, 0, 1}, Port: port}
	}
	socket, err := connected(family, address)
	if err != nil {
		return err
	}
	defer socket.Close()
	fd := socket.Fd()
	if err := unix.SetNonblock(int(fd), flags&unix.O_NONBLOCK != 0); err != nil {
		return err
	}
	_, err = ioctl(listener, ioctlAddFD, &gift{
		id: q.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD, source: uint32(fd), target: uint32(q.args[0]), newFlags: uint32(flags & unix.O_CLOEXEC),
	})
	return err
}

// field returns the first word after "name:" at the start of a line.
func field(text []byte, name string) string {
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == name+":" {
			return words[1]
		}
	}
	return ""
}
