package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
)

// connectThrough opens a tunnel to t through the user's own proxy.
func connectThrough(ctx context.Context, proxy *url.URL, t target) (net.Conn, error) {
	if proxy.Scheme != "http" && proxy.Scheme != "https" {
		return nil, fmt.Errorf("HTTPS_PROXY must be an http or https URL, not %s", proxy.Scheme)
	}
	conn, err := dial(ctx, net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), proxy.Scheme)))
	if err != nil {
		return nil, err
	}
	if proxy.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: proxy.Hostname(), MinVersion: tls.VersionTLS12})
	}
	ctx, cancel := context.WithTimeout(ctx, headerTimeout)
	defer cancel() // Which closes conn, unless that has been called off.
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })

	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Host: t.String()}, Header: http.Header{}}
	if proxy.User != nil {
		password, _ := proxy.User.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(byByte{conn}, maxHeader)), request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the user's own proxy answered %s", response.Status)
	}
	keep()
	return conn, nil
}

// byByte keeps a buffered reader from taking the first bytes of the tunnel.
type byByte struct{ io.Reader }

func (r byByte) Read(b []byte) (int, error) { return r.Reader.Read(b[:min(len(b), 1)]) }
