package mcpclient

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"pawl/internal/config"
	"pawl/internal/gate"
)

const maxMessage = 16 << 20

func (s *session) transport(cage *gate.Cage) (mcp.Transport, error) {
	if s.server.URL != nil {
		client := cage.Client()
		s.undo = append(s.undo, client.CloseIdleConnections)
		return &mcp.StreamableClientTransport{
			Endpoint: s.server.URL.String(), HTTPClient: &http.Client{Transport: addressed{s.server, client.Transport}},
			DisableStandaloneSSE: true, // A role's tools never change.
		}, nil
	}
	s.stderr = gate.NewOutput(maxStderr)
	job, socket, err := cage.Converse(gate.Command{Argv: s.argv(cage.Workspace()), Env: s.server.Env, Stdout: s.stderr})
	if err != nil {
		return nil, err
	}
	go func() { // What it has left behind may hold the socket open.
		<-job.Done()
		cage.StopAll()
	}()
	s.job, s.undo = job, append(s.undo, func() { socket.Close() })
	return &mcp.IOTransport{Reader: newMessages(socket), Writer: socket}, nil
}

// argv returns the arguments that start the server, which sees the workspace at dir.
func (s *session) argv(dir string) []string {
	argv := gate.Duplex(s.server.Argv...)
	for i, word := range argv {
		argv[i] = s.Approver.rebase(word, dir)
	}
	// Many a program loads code from where it starts, and the approval of a user's
	// server holds in every workspace.
	if s.server.Project {
		return gate.In(dir, argv...)
	}
	return argv
}

// messages passes on the lines of a server's output that are messages. Many a
// server also prints a banner or a log there, at which the library would hang up.
type messages struct {
	io.Closer
	lines *bufio.Scanner
	rest  []byte
}

func newMessages(output io.ReadCloser) *messages {
	m := &messages{Closer: output, lines: bufio.NewScanner(output)}
	m.lines.Buffer(nil, maxMessage)
	return m
}

func (m *messages) Read(p []byte) (int, error) {
	for len(m.rest) == 0 {
		if !m.lines.Scan() {
			return 0, cmp.Or(m.lines.Err(), io.EOF)
		}
		if line := m.lines.Bytes(); gjson.ValidBytes(line) && gjson.GetBytes(line, "jsonrpc").Exists() {
			m.rest = append(append(m.rest, line...), '\n')
		}
	}
	n := copy(p, m.rest)
	m.rest = m.rest[n:]
	return n, nil
}

// addressed adds a server's headers to each request, and lets none go elsewhere.
type addressed struct {
	server config.Server
	next   http.RoundTripper
}

func (a addressed) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host != a.server.URL.Host || r.URL.Scheme != a.server.URL.Scheme {
		return nil, errors.New("it redirects to another server; name that one in its entry")
	}
	r = r.Clone(r.Context())
	for name, value := range a.server.Headers {
		r.Header.Set(name, value)
	}
	response, err := a.next.RoundTrip(r)
	if err == nil && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(response.Body, maxMessage), response.Body}
	}
	return response, err
}
