// Package egress is the only way from a cage to the network: an HTTP proxy for
// the hosts that the user allowed, and a pipe for each port of the host.
//
// Every attempt is recorded before a connection is made. A name that is not
// allowed is not even resolved. One that is allowed is resolved once, and only
// an address that passed the check is dialed. What flows through an open
// connection is not inspected.
package egress

import (
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"time"
)

const (
	maxConnections = 256 // at once for each listener; more wait their turn
	dialTimeout    = 10 * time.Second
)

// An Attempt is a connection that a caged command asked for.
type Attempt struct {
	Host    string `json:"host"`
	Port    int    `json:"port"`
	Allowed bool   `json:"allowed"`
	// Reason says why it was refused, and what would allow it.
	Reason string `json:"reason,omitzero"`
}

// Forward pipes each connection to a port of the host's loopback, unless record
// fails. It ends as Proxy.Serve does.
func Forward(ctx context.Context, l net.Listener, port int, record func(Attempt) error) error {
	return serve(ctx, l, func(ctx context.Context, client net.Conn) {
		if record(Attempt{Host: "localhost", Port: port, Allowed: true}) != nil {
			return
		}
		number := strconv.Itoa(port)
		if server, err := dial(ctx, "127.0.0.1:"+number, "[::1]:"+number); err == nil {
			pipe(ctx, client, client, server)
		}
	})
}

// serve handles each connection until ctx ends or l fails, and then closes l and
// every connection, and waits for their handlers.
func serve(parent context.Context, l net.Listener, handle func(context.Context, net.Conn)) error {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	defer closeWith(ctx, l)()

	slots := make(chan struct{}, maxConnections)
	for {
		slots <- struct{}{}
		client, err := l.Accept()
		switch {
		case err == nil:
		case parent.Err() != nil:
			return nil
		default:
			return fmt.Errorf("accept a connection from the cage: %w", err)
		}
		handlers.Go(func() {
			defer func() { <-slots }()
			defer closeWith(ctx, client)()
			handle(ctx, client)
		})
	}
}

// closeWith closes c when ctx ends, or when the function it returns is called.
func closeWith(ctx context.Context, c io.Closer) func() {
	stop := context.AfterFunc(ctx, func() { _ = c.Close() })
	return func() {
		stop()
		_ = c.Close()
	}
}

// dial connects to the first of the addresses that answers.
func dial(ctx context.Context, addresses ...string) (conn net.Conn, err error) {
	dialer := net.Dialer{Timeout: dialTimeout}
	for _, address := range addresses {
		if conn, err = dialer.DialContext(ctx, "tcp", address); err == nil {
			break
		}
	}
	return conn, err
}

// pipe copies both ways until both have ended, and closes server. fromClient
// reads client, after anything that was read ahead.
func pipe(ctx context.Context, client net.Conn, fromClient io.Reader, server net.Conn) {
	defer closeWith(ctx, server)()
	var sending sync.WaitGroup
	sending.Go(func() { relay(server, fromClient) })
	relay(client, server)
	sending.Wait()
}

// relay passes the end of the input on too, since a peer may wait for it to answer.
func relay(to net.Conn, from io.Reader) {
	if _, err := io.Copy(to, from); err != nil {
		_ = to.Close()
	}
	closeWrite(to)
}

func closeWrite(conn net.Conn) {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	} else {
		_ = conn.Close()
	}
}
