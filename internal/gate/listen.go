package gate

import (
	"context"
	"net"
	"strconv"
)

// Listen opens a port of the host's loopback, or a free one if port is zero.
func Listen(ctx context.Context, port int) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
}
