package gate

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"pawl/internal/gate/internal/cage"
	"pawl/internal/gate/internal/egress"
	"pawl/internal/policy"
	"pawl/internal/toolchain"
)

const (
	maxDenied    = 8 // hosts named after one command
	queryTimeout = 20 * time.Second
)

// connect gives the cage its proxy, and the host ports that the user opened.
// The proxy runs even with no host allowed, so that a denial can name one.
func (c *Cage) connect(ctx context.Context) error {
	proxy := &egress.Proxy{Record: c.attempt}
	for _, host := range c.gate.Grants.Values(policy.Net) {
		if host == policy.Registries {
			proxy.Trusted = c.gate.registries()
			proxy.Allow = append(proxy.Allow, proxy.Trusted...)
		} else {
			proxy.Allow = append(proxy.Allow, host)
		}
	}
	for _, port := range hostPorts(c.gate.Grants.Values(policy.Port), proxy.Allow) {
		listener, err := c.cage.Listen(port)
		if err != nil {
			return fmt.Errorf("open port %d to the cage: %w", port, err)
		}
		c.serving.Go(func() { _ = egress.Forward(ctx, listener, port, c.attempt) })
	}
	listener, err := c.cage.Listen(0)
	if err != nil {
		return fmt.Errorf("start the cage's proxy: %w", err)
	}
	c.extraEnv = append(c.extraEnv, toolchain.ProxyEnv(listener.Addr().String())...)
	c.serving.Go(func() { _ = proxy.Serve(ctx, listener) }) // A proxy that fails leaves the network closed.
	return nil
}

// hostPorts returns the granted ports, and those of the allowed hosts that are
// the loopback, for which no tool asks a proxy.
func hostPorts(granted, hosts []string) (ports []int) {
	for _, host := range hosts {
		if name, port, _ := net.SplitHostPort(host); name == "localhost" || name == "127.0.0.1" {
			granted = append(granted, port)
		}
	}
	for _, text := range granted {
		if port, err := strconv.Atoi(text); err == nil {
			ports = append(ports, port)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

func (c *Cage) disconnect() {
	c.hangUp()
	c.serving.Wait()
}

// attempt records a connection, but a refused host only once for each command.
func (c *Cage) attempt(a egress.Attempt) error {
	a.Host = c.gate.Secrets.String(a.Host)
	if !a.Allowed {
		host := Connection(a).Address()
		c.mu.Lock()
		defer c.mu.Unlock()
		if len(c.denied) == maxDenied || slices.Contains(c.denied, host) {
			return nil
		}
		c.denied = append(c.denied, host)
	}
	return c.thread.Record(Connection(a))
}

func (c *Cage) takeDenied() (hosts []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	hosts, c.denied = c.denied, nil
	return hosts
}

// findRegistries asks the user's toolchains from the home folder, where the
// repository's settings cannot answer for them.
func (g *Gate) findRegistries() []string {
	return toolchain.Registries(g.Places.Home, Getenv(g.Environ), func(argv ...string) string {
		ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
		defer cancel()
		output, _ := hostCommand(ctx, g.hostEnv(), g.Places.Home, argv[0], argv[1:]...).Output() // A missing toolchain has no registry.
		return string(output)
	})
}

// SharesPorts reports whether the cage's servers take ports of the host.
func (c *Cage) SharesPorts() bool { return c.cage.Protections().Backend == cage.Landlock }

// Proxy returns the URL through which commands reach the allowed hosts.
func (c *Cage) Proxy() string { return Getenv(c.extraEnv)("HTTP_PROXY") }

// Listen returns a listener that the cage's commands reach at its Addr. Where
// the cage SharesPorts, so can any process of this machine.
func (c *Cage) Listen() (net.Listener, error) { return c.cage.Listen(0) }

// Client returns a client that reaches just what the cage's commands can: its
// proxy, and the ports of the host that were granted.
func (c *Cage) Client() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = func(r *http.Request) (*url.URL, error) {
		if host := r.URL.Hostname(); host == "localhost" || host == "127.0.0.1" {
			return nil, nil
		}
		return url.Parse(c.Proxy())
	}
	granted := hostPorts(c.gate.Grants.Values(policy.Port), c.gate.Grants.Values(policy.Net))
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		_, text, _ := net.SplitHostPort(address) // Then there is no number.
		port, err := strconv.Atoi(text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(granted, port) {
			return c.cage.Dial(ctx, port)
		}
		if err := c.attempt(egress.Attempt{Host: "localhost", Port: port, Allowed: true}); err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	return &http.Client{Transport: transport}
}
