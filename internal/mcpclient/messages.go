package mcpclient

import (
	"bufio"
	"cmp"
	"io"

	"github.com/tidwall/gjson"
)

const maxMessage = 16 << 20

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
