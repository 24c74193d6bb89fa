package egress

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// start runs a server on the loopback until the test ends, and returns its address.
func start(t *testing.T, server func(context.Context, net.Listener) error) netip.AddrPort {
	t.Helper()
	l, done := must(net.Listen("tcp", "127.0.0.1:0")), make(chan error)
	go func() { done <- server(t.Context(), l) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return netip.MustParseAddrPort(l.Addr().String())
}

// An echo greets, and sends its input back once that has ended.
type echo struct {
	netip.AddrPort
	connections atomic.Int32
}

func newEcho(t *testing.T) *echo {
	t.Helper()
	e := &echo{}
	e.AddrPort = start(t, func(ctx context.Context, l net.Listener) error {
		return serve(ctx, l, func(_ context.Context, conn net.Conn) {
			e.connections.Add(1)
			_, _ = io.WriteString(conn, "hello ")
			input, _ := io.ReadAll(conn)
			_, _ = conn.Write(input)
		})
	})
	return e
}

// A rig is a running proxy for which every name but missing.test leads to the loopback.
type rig struct {
	address netip.AddrPort

	mu       sync.Mutex
	attempts []Attempt
	lookups  int
}

func newRig(t *testing.T, p Proxy) *rig {
	t.Helper()
	r := &rig{}
	if p.upstreamFor == nil {
		p.upstreamFor = http.ProxyURL(nil)
	}
	if p.Record == nil {
		p.Record = r.record
	}
	p.resolve = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.lookups++; host == "missing.test" {
			return nil, errors.New("no such host")
		}
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	r.address = start(t, p.Serve)
	return r
}

func (r *rig) record(a Attempt) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.attempts = append(r.attempts, a)
	return nil
}

func (r *rig) saw(t *testing.T, lookups int, attempts ...Attempt) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lookups != lookups || !slices.Equal(r.attempts, attempts) {
		t.Errorf("%d lookups and %v, want %d and %v", r.lookups, r.attempts, lookups, attempts)
	}
}

// send writes input, ends it, and returns the whole answer.
func send(to netip.AddrPort, input string) string {
	conn := must(net.Dial("tcp", to.String()))
	defer conn.Close()
	_, _ = io.WriteString(conn, input)
	closeWrite(conn)
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

func connect(to string) string { return "CONNECT " + to + " HTTP/1.1\r\n\r\n" }

func named(port uint16) string { return fmt.Sprint("a.test:", port) }

const connected = "HTTP/1.1 200 Connected\r\n\r\n"

func TestTunnel(t *testing.T) {
	server := newEcho(t)
	host := []string{named(server.Port())}
	r := newRig(t, Proxy{Allow: host, Trusted: host})
	payload := strings.Repeat("x", 3*maxHeader)
	if got := send(r.address, connect(host[0])+payload); got != connected+"hello "+payload {
		t.Errorf("got %.80q, %d bytes", got, len(got))
	}
	r.saw(t, 1, Attempt{Host: "a.test", Port: int(server.Port()), Allowed: true})
}

func TestDenialsSayWhatToAllow(t *testing.T) {
	server := newEcho(t)
	host := named(server.Port())
	for _, c := range []struct {
		allow   []string
		lookups int
		flag    string
	}{
		{nil, 0, "--allow net=" + host},
		{[]string{host}, 1, "--allow net=" + server.String()},
	} {
		upload := fmt.Sprintf("PUT http://%s/ HTTP/1.1\r\nContent-Length: 1000000\r\n\r\n%01000000d", host, 0)
		for _, request := range []string{connect(host), upload} {
			r := newRig(t, Proxy{Allow: c.allow})
			response := must(http.ReadResponse(bufio.NewReader(strings.NewReader(send(r.address, request))), nil)) //nolint:bodyclose // It is read from a string.
			body := string(must(io.ReadAll(response.Body)))
			if response.Status+"\n" != "403 "+body || !strings.HasSuffix(response.Status, c.flag) {
				t.Errorf("got %q and %q, want %s", response.Status, body, c.flag)
			}
			r.saw(t, c.lookups, Attempt{Host: "a.test", Port: int(server.Port()), Reason: strings.TrimPrefix(response.Status, "403 pawl: ")})
		}
	}
	if n := server.connections.Load(); n > 0 {
		t.Errorf("%d connections were made", n)
	}
}

func TestUnrecordedIsRefused(t *testing.T) {
	server := newEcho(t)
	fail := func(Attempt) error { return errors.New("disk full") }
	r := newRig(t, Proxy{Allow: []string{server.String()}, Record: fail})
	forward := start(t, func(ctx context.Context, l net.Listener) error { return Forward(ctx, l, int(server.Port()), fail) })
	if got := send(r.address, connect(server.String())); !strings.HasPrefix(got, "HTTP/1.1 503 ") || send(forward, "") != "" || server.connections.Load() > 0 {
		t.Errorf("got %q after %d connections", got, server.connections.Load())
	}
}

func TestPlainRequest(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		body := must(io.ReadAll(r.Body))
		w.Header().Set("Location", "http://elsewhere.test/")
		w.WriteHeader(http.StatusFound)
		fmt.Fprintf(w, "%s %s %s %q", r.Host, r.RequestURI, body, r.Header.Get("Proxy-Authorization")+r.Header.Get("Hop"))
	}))
	defer server.Close()
	host := named(netip.MustParseAddrPort(server.Listener.Addr().String()).Port())
	r := newRig(t, Proxy{Allow: []string{host, server.Listener.Addr().String()}})

	request := "POST http://" + host + "/a%2Fb?c HTTP/1.1\r\nHost: other.test\r\nProxy-Authorization: x\r\nConnection: hop\r\nHop: x\r\n" +
		"Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nbody\r\n0\r\n\r\n"
	got := send(r.address, request+request)
	if !strings.HasPrefix(got, "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 302 ") || !strings.HasSuffix(got, host+` /a%2Fb?c body ""`) || requests.Load() != 1 {
		t.Errorf("got %q after %d requests", got, requests.Load())
	}
}

func TestBadRequests(t *testing.T) {
	r := newRig(t, Proxy{})
	for _, request := range []string{
		"", "\x16\x03\x01", "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n", "GET ftp://a.test/ HTTP/1.1\r\n\r\n",
		connect("a.test"), connect("a.test:0"), connect("a.test:65536"), connect("a$(b).test:443"), connect("é.test:443"),
		connect(strings.Repeat("a", 254) + ":443"), "GET http://a.test/ HTTP/1.1\r\nA: " + strings.Repeat("a", maxHeader) + "\r\n\r\n",
	} {
		if got := send(r.address, request); !strings.HasPrefix(got, "HTTP/1.1 400 ") {
			t.Errorf("%.60q got %q", request, got)
		}
	}
	r.saw(t, 0)
}

func TestUnresolved(t *testing.T) {
	r := newRig(t, Proxy{Allow: []string{"missing.test"}})
	if got := send(r.address, connect("missing.test:443")); !strings.HasPrefix(got, "HTTP/1.1 502 ") {
		t.Errorf("got %q", got)
	}
}

func TestUpstream(t *testing.T) {
	upstream := start(t, func(ctx context.Context, l net.Listener) error {
		return serve(ctx, l, func(_ context.Context, conn net.Conn) {
			r := must(http.ReadRequest(bufio.NewReader(conn)))
			status := "200 OK"
			if r.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=" {
				status = "407 Who"
			}
			fmt.Fprintf(conn, "HTTP/1.1 %s\r\n\r\nupstream got %s", status, r.RequestURI)
		})
	})
	for _, c := range []struct{ password, request, want string }{
		{"pw", connect("missing.test:443"), connected + "upstream got missing.test:443"},
		{"pw", "GET http://missing.test/x HTTP/1.1\r\n\r\n", "upstream got http://missing.test/x"},
		{"pw", connect("a.test:443"), "403 pawl: a.test leads to an internal address"},
		{"pw", connect("b.test:443"), "403 pawl: the network is closed"},
		{"no", connect("missing.test:443"), "proxy answered 407 Who"},
	} {
		via := &url.URL{Scheme: "http", Host: upstream.String(), User: url.UserPassword("me", c.password)}
		r := newRig(t, Proxy{Allow: []string{"missing.test", "a.test"}, upstreamFor: http.ProxyURL(via)})
		if got := send(r.address, c.request); !strings.Contains(got, c.want) {
			t.Errorf("%q got %q, want %q", c.request, got, c.want)
		}
	}
}

func TestForward(t *testing.T) {
	server, r := newEcho(t), &rig{}
	forward := start(t, func(ctx context.Context, l net.Listener) error { return Forward(ctx, l, int(server.Port()), r.record) })
	if got := send(forward, "there"); got != "hello there" {
		t.Errorf("got %q", got)
	}
	r.saw(t, 0, Attempt{Host: "localhost", Port: int(server.Port()), Allowed: true})
}

func TestEndingClosesOpenTunnels(t *testing.T) {
	server := newEcho(t)
	var conn net.Conn
	t.Run("serving", func(t *testing.T) {
		r := newRig(t, Proxy{Allow: []string{server.String()}})
		conn = must(net.Dial("tcp", r.address.String()))
		must(io.WriteString(conn, connect(server.String())))
		must(io.ReadFull(conn, make([]byte, len(connected+"hello "))))
	})
	defer conn.Close()
	if n, err := conn.Read(make([]byte, 1)); err == nil {
		t.Errorf("read %d bytes from a proxy that has ended", n)
	}
}

// A crowd is a listener at which another silent client is always waiting.
type crowd struct {
	net.Listener
	accepted atomic.Int32
	closed   atomic.Bool
}

func (c *crowd) Accept() (net.Conn, error) {
	if c.closed.Load() {
		return nil, net.ErrClosed
	}
	c.accepted.Add(1)
	conn, _ := net.Pipe()
	return conn, nil
}

func (c *crowd) Close() error {
	c.closed.Store(true)
	return nil
}

func TestConnectionsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &crowd{}
		go func() { _ = new(Proxy).Serve(t.Context(), l) }()
		synctest.Wait()
		if n := l.accepted.Load(); n != maxConnections {
			t.Errorf("accepted %d connections", n)
		}
	})
}
