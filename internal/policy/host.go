package policy

import (
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// IsWeb reports whether u is an http or https URL with a host.
func IsWeb(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" }

func parseHost(text string) (string, error) {
	if addr, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil && addr.Zone() == "" {
		return addr.Unmap().String(), nil
	}
	if at, err := netip.ParseAddrPort(text); err == nil && at.Addr().Zone() == "" && at.Port() != 0 {
		return netip.AddrPortFrom(at.Addr().Unmap(), at.Port()).String(), nil
	}
	host, port, hasPort := strings.Cut(text, ":")
	host = strings.TrimSuffix(host, ".")
	if !isHostName(host) || strings.Contains(port, "/") {
		return "", errors.New("give one host in ASCII, as in net=example.com or net=example.com:8443, with no scheme, path or wildcard")
	}
	if host = strings.ToLower(host); !hasPort {
		return host, nil
	}
	port, err := parsePort(port)
	return host + ":" + port, err
}

// isHostName refuses a name that ends in a number, because resolvers read
// 127.1 and 0x7f000001 as addresses.
func isHostName(host string) bool {
	labels := strings.Split(host, ".")
	for _, label := range labels {
		if len(label) > 63 || !spelledWith(label, letters+digits+"-_") {
			return false
		}
	}
	last := strings.ToLower(labels[len(labels)-1])
	return len(host) <= 253 && !spelledWith(last, digits) && !strings.HasPrefix(last, "0x")
}

func parsePort(text string) (string, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return "", errors.New("a port is a number from 1 to 65535")
	}
	return strconv.FormatUint(port, 10), nil
}
