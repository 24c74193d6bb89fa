package cage

import (
	"context"
	"fmt"
	"net"

	"pawl/internal/gate/internal/supervisor"
)

// Listen returns a listener that commands reach at 127.0.0.1:port, or for port
// 0 at its Addr. The host may use the same port. The caller closes it.
func (c *Cage) Listen(port int) (net.Listener, error) {
	a, err := c.ask(supervisor.Request{Op: supervisor.OpListen, Port: port})
	if err != nil {
		return nil, fmt.Errorf("listen on the cage's port %d: %w", port, err)
	}
	defer closeAll(a.files)
	return net.FileListener(a.files[0])
}

// Dial connects to a server that listens on the cage's 127.0.0.1.
func (c *Cage) Dial(ctx context.Context, port int) (net.Conn, error) {
	a, err := c.call(ctx, supervisor.Request{Op: supervisor.OpDial, Port: port}, nil)
	if err != nil {
		return nil, fmt.Errorf("connect to the cage's port %d: %w", port, err)
	}
	defer closeAll(a.files)
	return net.FileConn(a.files[0])
}
