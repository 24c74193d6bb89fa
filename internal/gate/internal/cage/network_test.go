//go:build linux

package cage

import (
	"fmt"
	"net"
	"os"
	"strconv"
	"testing"
	"time"
)

// listen opens a server of the host, which fails the test if anyone reaches it.
func (w *world) listen(network, address string) net.Listener {
	w.Helper()
	l, err := net.Listen(network, address)
	must(w, err)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if conn, err := l.Accept(); err == nil {
			w.Errorf("a command reached the host's %s", l.Addr())
			conn.Close()
		}
	}()
	w.Cleanup(func() { l.Close(); <-done })
	return l
}

func portOf(l net.Listener) int { return l.Addr().(*net.TCPAddr).Port }

func TestOwnLoopbackWorksAndTheHostsIsClosed(t *testing.T) {
	each(t, every, func(w *world) {
		port := portOf(w.listen("tcp", "127.0.0.1:0"))
		datagrams, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		must(w, err)
		defer datagrams.Close()
		w.open()
		w.allows("probe serve 127.0.0.1:0", "probe serve localhost:0", "probe serve :0")
		for _, host := range []string{"127.0.0.1", "0.0.0.0", "[::ffff:127.0.0.1]"} {
			w.denies(unreachable, fmt.Sprintf("probe dial '%s:%d'", host, port))
		}
		if conn, err := w.Dial(w.Context(), port); err == nil {
			w.Errorf("dialled %s", conn.RemoteAddr())
		}

		send := fmt.Sprintf(">/dev/udp/127.0.0.1/%d", datagrams.LocalAddr().(*net.UDPAddr).Port)
		w.run("echo -n cage " + send)
		w.host("echo -n host " + send)
		got := make([]byte, 4)
		if _, err := datagrams.Read(got); string(got) != "host" {
			w.Errorf("the first datagram is %q, %v", got, err)
		}
		if w.mounts() {
			w.prints("tail -n+2 /proc/net/route; grep -c ' lo:' /proc/net/dev", "1")
		}
	})
}

func TestServerInOneCommandClientInTheNext(t *testing.T) {
	each(t, every, func(w *world) {
		w.need("python3")
		w.open()
		p, output := w.start(`python3 -c '
import socket
server = socket.create_server(("", 0))
print(server.getsockname()[1], flush=True)
while True:
    server.accept()[0].sendall(b"hello\n")' &`)
		port, err := strconv.Atoi(w.line(output))
		must(w, err)
		<-p.Done()
		w.prints(fmt.Sprintf("head -1 </dev/tcp/127.0.0.1/%d", port), "hello")
		conn, err := w.Dial(w.Context(), port)
		must(w, err)
		defer conn.Close()
		if got := w.line(conn); got != "hello" {
			w.Error(got)
		}

		other := newWorld(w.TB, w.kind)
		other.open()
		other.denies(unreachable, fmt.Sprintf("probe dial 127.0.0.1:%d", port))
	})
}

func TestListenTakesAPortThatTheHostUses(t *testing.T) {
	each(t, every, func(w *world) {
		port := portOf(w.listen("tcp", "127.0.0.1:0"))
		w.open()
		l, err := w.Listen(port)
		must(w, err)
		defer l.Close()
		must(w, l.(*net.TCPListener).SetDeadline(time.Now().Add(time.Minute)))
		w.allows(fmt.Sprintf("echo hello >/dev/tcp/127.0.0.1/%d", port))
		conn, err := l.Accept()
		must(w, err)
		defer conn.Close()
		if got := w.drain(conn); got != "hello" {
			w.Error(got)
		}
	})
}

func TestUnixSockets(t *testing.T) {
	eachPlace(t, func(w *world) {
		w.put("granted/file", "")
		abstract := fmt.Sprint("@", w.root, os.Getpid())
		for _, address := range []string{w.at("outside/socket"), w.at("home/socket"), abstract} {
			w.listen("unix", address)
		}
		granted, err := net.Listen("unix", w.at("granted/socket"))
		must(w, err)
		defer granted.Close()
		w.spec.Write = w.paths("granted")
		w.open()
		w.allows("probe serve socket", "probe serve $TMPDIR/socket", "probe dial ../granted/socket")
		w.denies(unreachable, "probe dial ../outside/socket", "probe dial ~/socket", "ln -s ~/socket link; probe dial link", "probe dial "+abstract)
	})
}
