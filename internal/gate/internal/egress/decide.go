package egress

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A target is a host, in its one canonical spelling, and a port.
type target struct {
	host string
	port uint16
}

// parseTarget accepts only what is harmless in a header and on a terminal.
func parseTarget(host, port string) (t target, ok bool) {
	number, err := strconv.ParseUint(port, 10, 16)
	t = target{canonical(host), uint16(number)}
	_, notLiteral := netip.ParseAddr(t.host)
	const nameBytes = "abcdefghijklmnopqrstuvwxyz0123456789._-"
	isName := t.host != "" && len(t.host) <= 253 && strings.Trim(t.host, nameBytes) == ""
	return t, err == nil && number != 0 && (isName || notLiteral == nil)
}

func canonical(host string) string {
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return address.WithZone("").Unmap().String()
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

func (t target) String() string { return net.JoinHostPort(t.host, strconv.Itoa(int(t.port))) }

func (t target) usualPort() bool { return t.port == 80 || t.port == 443 }

// in reports whether a list of HOST and HOST:PORT names t.
func (t target) in(list []string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		if host, port, err := net.SplitHostPort(entry); err == nil {
			listed, _ := parseTarget(host, port)
			return listed == t
		}
		return canonical(entry) == t.host && t.usualPort()
	})
}

// flag returns the flag that allows t.
func (t target) flag() string {
	if t.usualPort() {
		return "--allow net=" + t.host
	}
	return "--allow net=" + t.String()
}

// A route is how to reach a target that is allowed.
type route struct {
	upstream  *url.URL // the user's own proxy, or nil
	addresses []string // the checked ones, for when there is none
}

// A refusal is the proxy's own answer to a request.
type refusal struct {
	status int
	reason string
}

func deny(format string, args ...any) *refusal {
	return &refusal{http.StatusForbidden, fmt.Sprintf(format, args...)}
}

func (p *Proxy) decide(ctx context.Context, scheme string, t target) (route, *refusal) {
	const never = "%s is a link-local, multicast or cloud metadata address, which cannot be allowed"
	literal, err := netip.ParseAddr(t.host)
	if err == nil && classOf(literal) == forbidden {
		return route{}, deny(never, t.host)
	}
	if !t.in(p.Allow) {
		return route{}, deny("the network is closed; to reach this host, run pawl with %s", t.flag())
	}

	var r route
	if r.upstream, err = p.upstreamFor(&http.Request{URL: &url.URL{Scheme: scheme, Host: t.String()}}); err != nil {
		return route{}, &refusal{http.StatusBadGateway, "the user's proxy variables are malformed"}
	}
	resolved := []netip.Addr{literal}
	if !literal.IsValid() {
		resolved, _ = p.resolve(ctx, "ip", t.host)
	}
	refused := &refusal{http.StatusBadGateway, t.host + " is allowed, but its name does not resolve"}
	for _, address := range resolved {
		at := target{canonical(address.String()), t.port}
		switch class := classOf(address); {
		case class == forbidden:
			refused = deny(never, at.host)
		case class == internal && !at.in(p.Allow) && !t.in(p.Trusted):
			refused = deny("%s leads to an internal address; to reach it, also run pawl with %s", t.host, at.flag())
		default:
			r.addresses = append(r.addresses, at.String())
		}
	}
	// Behind a company's proxy, often only that proxy can resolve outside names.
	if len(r.addresses) > 0 || r.upstream != nil && len(resolved) == 0 {
		return r, nil
	}
	return route{}, refused
}
