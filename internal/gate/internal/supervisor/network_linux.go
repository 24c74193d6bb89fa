package supervisor

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A network is the cage's loopback. With namespaces that is a device of its
// own. Without, it is those ports of the host's on which the cage listens.
type network struct {
	*plan
	shared bool

	mu        sync.Mutex
	listeners map[uint64]bool // the inodes of the cage's listening sockets
	forwards  map[int]int     // from a port that pawl asked for to the one it got
}

func newNetwork(p *plan) *network {
	return &network{plan: p, shared: p.setup.Way == Subreaper, listeners: map[uint64]bool{}, forwards: map[int]int{}}
}

// needsChecks reports whether the kernel alone would let a command connect to
// something outside. Landlock's rule for /tmp covers all that is shown there.
func (n *network) needsChecks() bool {
	return n.shared || n.abi < abiSockets || len(allBeneath(n.site.Temp, resolveAll(n.shown))) > 0
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

// loopbackSocket makes a TCP socket that can reach no other machine, nor be
// reached by one. Undoing that takes a capability.
func loopbackSocket(family, flags int) (*os.File, error) {
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|flags, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.BindToDevice(fd, "lo"); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), "socket"), nil
}

func localhost(port int) unix.Sockaddr {
	return &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}
}

// listen returns a socket that commands reach at port. On a shared loopback
// that port may be taken, by the very server that pawl is to forward to, so
// the socket gets another and connections are led there.
func (n *network) listen(port int) (*os.File, error) {
	socket, err := loopbackSocket(unix.AF_INET, 0)
	if err != nil {
		return nil, err
	}
	fd, bound := int(socket.Fd()), port
	if n.shared {
		bound = 0
	}
	err = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	if err = errors.Join(err, unix.Bind(fd, localhost(bound))); err == nil {
		err = errors.Join(unix.Listen(fd, unix.SOMAXCONN), n.adopt(handlePath(fd)))
	}
	if err != nil {
		socket.Close()
		return nil, err
	}
	address, _ := unix.Getsockname(fd)
	if got, ok := address.(*unix.SockaddrInet4); ok && bound != port {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.forwards[port] = got.Port
	}
	return socket, nil
}

// adopt counts the socket at a path in /proc among the cage's listeners.
func (n *network) adopt(path string) error {
	var st unix.Stat_t
	if err := unix.Stat(path, &st); err != nil || !n.shared || st.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.listeners[st.Ino] = true
	return nil
}

func (n *network) dial(port int) (*os.File, error) {
	if n.shared && !n.serves(port) {
		return nil, unix.ECONNREFUSED
	}
	return connected(unix.AF_INET, localhost(port))
}

func connected(family int, address unix.Sockaddr) (*os.File, error) {
	socket, err := loopbackSocket(family, 0)
	if err != nil {
		return nil, err
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Connect(int(socket.Fd()), address)
	}
	if err != nil {
		socket.Close()
		return nil, err
	}
	return socket, nil
}

// serves reports whether the cage, and nobody else, listens on a port of the host.
func (n *network) serves(port int) bool {
	inodes := slices.Concat(listening("/proc/net/tcp", port), listening("/proc/net/tcp6", port))
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(inodes) > 0 && !slices.ContainsFunc(inodes, func(inode uint64) bool { return !n.listeners[inode] })
}

// listening returns the inodes of the sockets in a table that listen on port.
func listening(table string, port int) (inodes []uint64) {
	f, err := os.Open(table)
	if err != nil {
		return nil
	}
	defer f.Close()
	const local, state, inode, stateListen = 1, 3, 9, "0A"
	suffix := fmt.Sprintf(":%04X", port)
	rows := bufio.NewScanner(f)
	for rows.Scan(); rows.Scan(); {
		row := strings.Fields(rows.Text())
		if len(row) <= inode || row[state] != stateListen {
			break // listeners come first
		}
		if strings.HasSuffix(row[local], suffix) {
			n, _ := strconv.ParseUint(row[inode], 10, 64)
			inodes = append(inodes, n)
		}
	}
	return inodes
}
