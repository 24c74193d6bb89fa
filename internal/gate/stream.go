package gate

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// linger is how long output is awaited from a command that has ended but left
// processes that hold its pipe.
const linger = 50 * time.Millisecond

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// A stream passes on what a command writes to one pipe, for as long as any of
// its processes holds that.
type stream struct {
	pipe     *os.File
	caughtUp chan struct{}
}

// newStream takes over pipe and to.
func newStream(pipe *os.File, to io.WriteCloser) *stream {
	s := &stream{pipe, make(chan struct{})}
	go func() {
		catchUp := sync.OnceFunc(func() { close(s.caughtUp) })
		defer catchUp()
		defer pipe.Close()
		defer to.Close()
		buffer := buffers.Get().(*[64 << 10]byte)
		defer buffers.Put(buffer)
		// The struct hides File.WriteTo, which would make its own buffer. If a
		// write fails, the command meets a closed pipe.
		pass := func(from io.Reader) error {
			_, err := io.CopyBuffer(to, struct{ io.Reader }{from}, buffer[:])
			return err
		}
		if !errors.Is(pass(pipe), os.ErrDeadlineExceeded) || pipe.SetReadDeadline(time.Time{}) != nil {
			return
		}
		if size, held := backlog(pipe); held {
			_ = pass(io.LimitReader(pipe, size))
			catchUp()
		}
		_ = pass(pipe)
	}()
	return s
}

// await returns when all that a command wrote before its end has been passed
// on, however slow the reader.
func (s *stream) await() {
	_ = s.pipe.SetReadDeadline(time.Now().Add(linger)) // It fails if the stream has ended.
	<-s.caughtUp
}
