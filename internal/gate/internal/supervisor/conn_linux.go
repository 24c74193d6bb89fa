package supervisor

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Conn carries messages, and open files beside them, over a unix socket. It
// uses gob because paths and arguments need not be UTF-8.
type Conn[Out, In any] struct {
	socket *os.File
	in     receiver
	dec    *gob.Decoder

	mu  sync.Mutex
	out bytes.Buffer
	enc *gob.Encoder
}

// newConn takes over fd, which must not block.
func newConn[Out, In any](fd int) *Conn[Out, In] {
	c := &Conn[Out, In]{socket: os.NewFile(uintptr(fd), "cage")}
	c.in.raw, _ = c.socket.SyscallConn() // fails only for a nil file
	c.enc, c.dec = gob.NewEncoder(&c.out), gob.NewDecoder(&c.in)
	return c
}

// Send is safe for concurrent use. The caller keeps its files.
func (c *Conn[Out, In]) Send(message Out, files ...*os.File) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.out.Reset()
	defer runtime.KeepAlive(files)
	if err := errors.Join(c.enc.Encode(len(files)), c.enc.Encode(message)); err != nil {
		return err
	}
	if len(files) > 0 {
		fds := make([]int, len(files))
		for i, f := range files {
			fds[i] = int(f.Fd())
		}
		var err error
		closed := c.in.raw.Write(func(fd uintptr) bool {
			var n int
			n, err = unix.SendmsgN(int(fd), c.out.Bytes(), unix.UnixRights(fds...), nil, unix.MSG_NOSIGNAL)
			c.out.Next(n)
			return err != unix.EAGAIN
		})
		if err != nil || closed != nil {
			c.Hangup() // the encoder believes that the other end has heard this
			return cmp.Or(closed, err)
		}
	}
	_, err := c.out.WriteTo(c.socket)
	return err
}

// Receive returns the next message and its files, which the caller closes.
func (c *Conn[Out, In]) Receive() (message In, files []*os.File, err error) {
	var n int
	if err = c.dec.Decode(&n); err == nil {
		err = c.dec.Decode(&message)
	}
	if err != nil {
		return message, nil, err
	}
	if n > len(c.in.files) {
		return message, nil, unix.EMFILE
	}
	files, c.in.files = c.in.files[:n:n], c.in.files[n:]
	return message, files, nil
}

// Hangup ends the messages to the other end, which can still answer.
func (c *Conn[Out, In]) Hangup() {
	_ = c.in.raw.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_WR) })
}

// Close releases the socket.
func (c *Conn[Out, In]) Close() error { return c.socket.Close() }

// A receiver reads a socket's bytes and queues the files that come with them.
type receiver struct {
	raw     syscall.RawConn
	control [64]byte
	files   []*os.File
}

func (r *receiver) Read(p []byte) (n int, err error) {
	var controlled int
	closed := r.raw.Read(func(fd uintptr) bool {
		n, controlled, _, _, err = unix.Recvmsg(int(fd), p, r.control[:], unix.MSG_CMSG_CLOEXEC)
		return err != unix.EAGAIN
	})
	if err != nil || closed != nil {
		return 0, cmp.Or(closed, err)
	}
	if n == 0 {
		return 0, io.EOF
	}
	messages, err := unix.ParseSocketControlMessage(r.control[:controlled])
	for _, m := range messages {
		fds, _ := unix.ParseUnixRights(&m) // no other kind was asked for
		for _, fd := range fds {
			r.files = append(r.files, os.NewFile(uintptr(fd), "caged file"))
		}
	}
	return n, err
}
