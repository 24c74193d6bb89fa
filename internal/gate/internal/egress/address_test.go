package egress

import (
	"context"
	"net/http"
	"net/netip"
	"strings"
	"testing"
)

func TestClassOf(t *testing.T) {
	for want, addresses := range map[class]string{
		public: "11.0.0.1 172.32.0.1 100.128.0.1 223.255.255.254 2a00::1 ::ffff:11.0.0.1 64:ff9b::b00:1",
		internal: "127.0.0.1 127.9.9.9 10.1.2.3 172.31.0.1 192.168.0.1 100.64.0.1 198.18.0.1 192.0.2.1 240.0.0.1 " +
			"::1 fd12::1 fec0::1 ::ffff:127.0.0.1 ::7f00:1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1",
		forbidden: "169.254.169.254 ::ffff:169.254.0.1 64:ff9b::a9fe:1 fe80::1 fe80::1%eth0 fd00:ec2::254 100.100.100.200 " +
			"168.63.129.16 0.0.0.0 0.1.2.3 :: 224.0.0.1 ff02::1 255.255.255.255",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := classOf(netip.MustParseAddr(address)); got != want {
				t.Errorf("class of %s = %d, want %d", address, got, want)
			}
		}
	}
}

// Deciding connects to nothing, so it can be tried on addresses of every class.
func TestDecide(t *testing.T) {
	for _, c := range []struct{ allow, trusted, host, port, resolves, want string }{
		{"", "a.test", "a.test", "443", "", "--allow net=a.test"},
		{"A.test", "", "a.TEST.", "80", "11.0.0.1", "11.0.0.1:80"},
		{"a.test", "", "b.a.test", "443", "", "--allow net=b.a.test"},
		{"a.test", "", "a.test", "22", "", "--allow net=a.test:22"},
		{"a.test:22", "", "a.test", "443", "", "--allow net=a.test"},
		{"a.test", "", "a.test", "443", "10.0.0.1 2a00::1 169.254.0.1", "[2a00::1]:443"},
		{"a.test", "", "a.test", "443", "::ffff:10.0.0.1", "--allow net=10.0.0.1"},
		{"a.test 10.0.0.1", "", "a.test", "443", "10.0.0.1", "10.0.0.1:443"},
		{"a.test:81 10.0.0.1", "", "a.test", "81", "10.0.0.1", "--allow net=10.0.0.1:81"},
		{"a.test", "a.test", "a.test", "443", "10.0.0.1", "10.0.0.1:443"},
		{"a.test", "a.test", "a.test", "443", "169.254.0.1", "cannot be allowed"},
		{"169.254.0.1", "169.254.0.1", "169.254.0.1", "80", "", "cannot be allowed"},
		{"fd12::1", "", "FD12:0::1", "443", "", "[fd12::1]:443"},
		{"", "", "fd12::1", "81", "", "--allow net=[fd12::1]:81"},
	} {
		p := Proxy{Allow: strings.Fields(c.allow), Trusted: strings.Fields(c.trusted), upstreamFor: http.ProxyURL(nil)}
		p.resolve = func(context.Context, string, string) (addresses []netip.Addr, _ error) {
			if c.resolves == "" {
				t.Errorf("%v: the name was resolved", c)
			}
			for address := range strings.FieldsSeq(c.resolves) {
				addresses = append(addresses, netip.MustParseAddr(address))
			}
			return addresses, nil
		}
		to, _ := parseTarget(c.host, c.port)
		r, refused := p.decide(t.Context(), "https", to)
		if got := strings.Join(r.addresses, " "); refused == nil && got != c.want {
			t.Errorf("%v: would dial %s", c, got)
		} else if refused != nil && (refused.status != http.StatusForbidden || !strings.HasSuffix(refused.reason, c.want) || !strings.Contains(c.want, " ")) {
			t.Errorf("%v: refused with %v", c, refused)
		}
	}
}
