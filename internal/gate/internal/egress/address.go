package egress

import (
	"net/netip"
	"slices"
	"sync"
)

// A class says what it takes to reach an address.
type class int

const (
	public    class = iota // an allowed name
	internal               // the address itself allowed, or a trusted name
	forbidden              // nothing does
)

var ranges = sync.OnceValue(func() (r struct{ forbidden, internal, global, nat64 []netip.Prefix }) {
	parse := func(texts ...string) (prefixes []netip.Prefix) {
		for _, text := range texts {
			prefixes = append(prefixes, netip.MustParsePrefix(text))
		}
		return prefixes
	}
	r.forbidden = parse(
		"169.254.0.0/16", "fe80::/10", // link-local, where most clouds hand out credentials
		"100.100.100.200/32", "168.63.129.16/32", "192.0.0.192/32", "fd00:ec2::/32", "fd20:ce::254/128", // where the rest do
		"0.0.0.0/8", "::/128", "224.0.0.0/4", "ff00::/8", "255.255.255.255/32",
	)
	r.internal = parse( // from IANA's registries of special-purpose addresses
		"10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24",
		"192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
		"2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
	)
	r.global = parse("0.0.0.0/0", "2000::/3")
	r.nat64 = parse("64:ff9b::/96")
	return r
})

func classOf(address netip.Addr) class {
	address = address.WithZone("").Unmap()
	in := func(prefixes []netip.Prefix) bool {
		return slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(address) })
	}
	switch r := ranges(); {
	case in(r.nat64):
		return classOf(netip.AddrFrom4([4]byte(address.AsSlice()[12:])))
	case in(r.forbidden):
		return forbidden
	case in(r.internal) || !in(r.global):
		return internal
	}
	return public
}
