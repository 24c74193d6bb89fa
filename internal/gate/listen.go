package gate

import (
	"context"
	"net"
	"net/http"
	"strconv"
	"time"
)

const headerTimeout = 20 * time.Second

// Listen opens a port of the host's loopback, or a free one if port is zero.
func Listen(ctx context.Context, port int) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
}

// Loopback serves handler on a free port of the host's loopback until ctx ends,
// and returns its URL.
func Loopback(ctx context.Context, handler http.Handler) (string, error) {
	listener, err := Listen(ctx, 0)
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: headerTimeout}
	context.AfterFunc(ctx, func() { server.Close() })
	go func() { _ = server.Serve(listener) }()
	return "http://" + listener.Addr().String(), nil
}
