package egress

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

const (
	maxHeader     = 64 << 10
	headerTimeout = 30 * time.Second
	answerTimeout = 5 * time.Minute // a mirror may first have to fetch the package
)

// A Proxy is an HTTP proxy, for CONNECT and for plain requests. If the user has
// a proxy of their own, it hands that one the name once the checks have passed.
type Proxy struct {
	// Allow holds HOST, for ports 80 and 443, and HOST:PORT. A name may lead to
	// an internal address only if that address is allowed too.
	Allow []string
	// Trusted names, in the same way, the allowed hosts that may lead to any
	// internal address.
	Trusted []string
	// Record is told of each attempt, from several goroutines at once. An error
	// refuses the connection.
	Record func(Attempt) error

	resolve     func(ctx context.Context, network, host string) ([]netip.Addr, error)
	upstreamFor func(*http.Request) (*url.URL, error)
}

// Serve answers on l until ctx ends, which is no error. When it returns, l and
// every connection are closed, and Record is called no more.
func (p *Proxy) Serve(ctx context.Context, l net.Listener) error {
	own := *p
	if own.resolve == nil {
		own.resolve, own.upstreamFor = net.DefaultResolver.LookupNetIP, http.ProxyFromEnvironment
	}
	return serve(ctx, l, func(ctx context.Context, client net.Conn) {
		if refused := own.handle(ctx, client); refused != nil {
			refused.send(client)
		}
		// Closing with input unread would reset the connection, and lose the answer.
		closeWrite(client)
		_ = client.SetReadDeadline(time.Now().Add(time.Second))
		_, _ = io.Copy(io.Discard, client)
	})
}

// handle serves one request, so that no second one can ride on the first's check.
func (p *Proxy) handle(ctx context.Context, client net.Conn) *refusal {
	limited := &io.LimitedReader{R: client, N: maxHeader}
	input := bufio.NewReader(limited)
	_ = client.SetReadDeadline(time.Now().Add(headerTimeout))
	request, err := http.ReadRequest(input)
	if err != nil {
		return &refusal{http.StatusBadRequest, "the request is malformed, or its header is over 64 KB"}
	}
	limited.N = math.MaxInt64
	_ = client.SetReadDeadline(time.Time{})

	tunnel := request.Method == http.MethodConnect
	scheme, port := "http", cmp.Or(request.URL.Port(), "80")
	if tunnel {
		scheme, port = "https", request.URL.Port()
	}
	t, ok := parseTarget(request.URL.Hostname(), port)
	if !ok || !tunnel && request.URL.Scheme != "http" {
		return &refusal{http.StatusBadRequest, "this is a proxy: ask for an http URL, or CONNECT to a host and port"}
	}
	r, refused := p.decide(ctx, scheme, t)
	attempt := Attempt{Host: t.host, Port: int(t.port), Allowed: refused == nil}
	if refused != nil {
		attempt.Reason = refused.reason
	}
	if err := p.Record(attempt); err != nil || refused != nil {
		return cmp.Or(refused, &refusal{http.StatusServiceUnavailable, "the connection could not be recorded"})
	}

	if tunnel {
		err = r.tunnel(ctx, t, client, input)
	} else {
		err = r.exchange(ctx, request, client)
	}
	if err != nil {
		return &refusal{http.StatusBadGateway, fmt.Sprintf("%s is allowed, but cannot be reached: %+.200q", t, err)}
	}
	return nil
}

// send puts the reason in the status line too, which is all that most tools show.
func (r *refusal) send(client net.Conn) {
	reason := "pawl: " + r.reason
	_, _ = fmt.Fprintf(client, "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%[2]s\n",
		r.status, reason, len(reason)+1)
}

// tunnel joins client to t. If it fails, nothing has been sent to client.
func (r route) tunnel(ctx context.Context, t target, client net.Conn, input io.Reader) (err error) {
	var server net.Conn
	if r.upstream != nil {
		server, err = connectThrough(ctx, r.upstream, t)
	} else {
		server, err = dial(ctx, r.addresses...)
	}
	if err == nil {
		_, _ = io.WriteString(client, "HTTP/1.1 200 Connected\r\n\r\n")
		pipe(ctx, client, input, server)
	}
	return err
}

// exchange passes on a plain request and its response. If it fails, no final
// response has been sent to client.
func (r route) exchange(ctx context.Context, request *http.Request, client net.Conn) error {
	transport := &http.Transport{
		Proxy: http.ProxyURL(r.upstream), DisableKeepAlives: true, DisableCompression: true,
		MaxResponseHeaderBytes: maxHeader, ResponseHeaderTimeout: answerTimeout, TLSHandshakeTimeout: dialTimeout,
		DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
			if r.upstream != nil {
				return dial(ctx, address)
			}
			return dial(ctx, r.addresses...)
		},
	}
	if strings.EqualFold(request.Header.Get("Expect"), "100-continue") {
		_, _ = io.WriteString(client, "HTTP/1.1 100 Continue\r\n\r\n")
	}
	dropHopHeaders(request.Header)
	response, err := transport.RoundTrip(request.WithContext(ctx)) //nolint:bodyclose // closeWith does.
	if err != nil {
		return err
	}
	defer closeWith(ctx, response.Body)()
	dropHopHeaders(response.Header)
	if response.Close = true; !request.ProtoAtLeast(1, 1) {
		response.TransferEncoding = nil
	}
	_ = response.Write(client) // The client sees that the body was cut.
	return nil
}

// dropHopHeaders removes the headers that were meant for one connection alone.
func dropHopHeaders(header http.Header) {
	named := strings.Join(header.Values("Connection"), ",")
	for name := range strings.SplitSeq(named+",Connection,Proxy-Connection,Proxy-Authorization,Keep-Alive,TE,Upgrade,Expect", ",") {
		header.Del(strings.TrimSpace(name))
	}
}
