package gate

import (
	"net"
	"net/http"
	"time"
)

// Client returns a client for model providers. Only the user's own settings
// can name one.
func Client() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.WriteBufferSize = 64 << 10 // A request is the whole history.
	return &http.Client{Transport: transport}
}

const dialTimeout = 2 * time.Second

// A FleetDialer connects to the servers of a fleet. Only the user can name one.
type FleetDialer struct{}

// Dial opens one connection.
func (FleetDialer) Dial(network, address string) (net.Conn, error) {
	return net.DialTimeout(network, address, dialTimeout)
}
