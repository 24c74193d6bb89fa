//go:build linux

package gate

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// A site is a server of the host.
type site struct {
	address string
	port    int
	hits    atomic.Int32
}

func (w *world) site(host string) *site {
	l, err := net.Listen("tcp", host+":0")
	must(w, err)
	s := &site{address: l.Addr().String(), port: l.Addr().(*net.TCPAddr).Port}
	server := &httptest.Server{Listener: l, Config: &http.Server{Handler: http.HandlerFunc(func(r http.ResponseWriter, _ *http.Request) {
		s.hits.Add(1)
		_, _ = io.WriteString(r, "hello")
	})}}
	server.Start()
	w.Cleanup(server.Close)
	return s
}

// get is a script that prints the last line of the answer to a request at address.
func get(address, target string) string {
	return fmt.Sprintf(`a=%s; exec 5<>/dev/tcp/${a/://}; printf 'GET %s HTTP/1.0\r\n\r\n' >&5; tail -n1 <&5`, address, target)
}

func (s *site) directly() string { return get(s.address, "/") }

func (s *site) byProxy() string { return get("${http_proxy#http://}", "http://"+s.address+"/") }

func TestProxyOpensOnlyWhatWasAllowed(t *testing.T) {
	each(t, func(w *world) {
		open, closed := w.site("127.0.0.2"), w.site("127.0.0.2")
		w.allow("net=" + open.address)
		d := w.open(Fence{})
		d.prints(open.byProxy(), "hello")
		d.fails(open.directly(), "refused")
		got, exit := d.run(closed.byProxy() + "; " + closed.byProxy())
		if !strings.HasSuffix(got, "--allow net="+closed.address) || !slices.Equal(exit.Denied, []string{closed.address}) || closed.hits.Load() > 0 {
			w.Errorf("%q, %+v, %d hits", got, exit, closed.hits.Load())
		}
		if _, exit := d.run("true"); exit.Denied != nil {
			w.Errorf("the next command: %+v", exit)
		}
		if got := recorded[Connection](w); len(got) != 2 || !got[0].Allowed || got[1].Allowed || got[1].Port != closed.port {
			w.Errorf("%+v", got)
		}
	})
}

func TestOpenedHostPort(t *testing.T) {
	each(t, func(w *world) {
		byPort, byName, closed := w.site("127.0.0.1"), w.site("127.0.0.1"), w.site("127.0.0.1")
		w.allow(fmt.Sprint("port=", byPort.port), fmt.Sprint("net=localhost:", byName.port))
		d := w.open(Fence{})
		d.prints(byPort.directly(), "hello")
		d.prints(get(fmt.Sprint("localhost:", byName.port), "/"), "hello")
		d.fails(closed.directly(), "refused")
		if _, exit := d.run(closed.byProxy()); closed.hits.Load() > 0 || len(exit.Denied) != 1 {
			w.Errorf("%+v, %d hits", exit, closed.hits.Load())
		}
	})
}
