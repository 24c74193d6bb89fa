package gate

import (
	"errors"
	"io"
)

// Converse is Start for a command that pawl talks to. Its standard input is one
// end of a socket, and the caller closes the other. What comes through that is
// not redacted: see Redact.
func (c *Cage) Converse(cmd Command) (*Job, io.ReadWriteCloser, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	defer theirs.Close()
	cmd.Stdin = theirs
	job, err := c.Start(cmd)
	if err != nil {
		return nil, nil, errors.Join(err, ours.Close())
	}
	return job, ours, nil
}

// Redact takes the run's secrets out of text.
func (c *Cage) Redact(text string) string { return c.gate.Secrets.String(text) }
