// Package mcpclient gives a role the tools of the user's MCP servers.
//
// A server starts only once a human has approved its entry, and runs in an annex
// with only the grants of that entry. The approval lapses when the entry or the
// server's list of tools changes. One that holds a grant and takes code from the
// workspace sees nothing that the run has written. What a server does wrong costs
// the role that server, and is never an error of the run.
package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"pawl/internal/config"
	"pawl/internal/gate"
	"pawl/internal/grant"
	"pawl/internal/tool"
)

// maxTools leaves room for pawl's own within the 128 that every provider takes.
const maxTools = 100

// A Client is one role's side of its servers. Close it after Open.
type Client struct {
	Gate     *gate.Gate
	Approver Approver
	// Cage is the role's, which records each call as one of its effects.
	Cage *gate.Cage
	// Secret lists the workspace's files that no server may read.
	Secret []string
	// Rewind takes all that the run has written out of a copy of the workspace.
	Rewind func(gate.Folder) error
	// Writes is false for a role that gets only tools and grants that change nothing.
	Writes bool
	// Tell gives the user a line.
	Tell func(string)

	sessions []*session
	names    []string
}

// Open starts the approved ones among servers, all at once. It returns their
// tools, in an order that depends only on names, and the servers that failed.
func (c *Client) Open(ctx context.Context, servers []config.Server) (tools []tool.Tool, failed []string, err error) {
	for _, server := range servers {
		account, err := c.Approver.Declare(server)
		switch {
		case err != nil:
			return nil, nil, err
		case account.Ready():
			c.sessions = append(c.sessions, &session{Client: c, server: server, account: account})
		case len(account.In(grant.Pending)) > 0:
			c.Tell(fmt.Sprintf("without %s, until pawl approve %s allows %v", server.Name, account.Holder.Name(), account.In(grant.Pending)))
		}
	}
	faults := make([]error, len(c.sessions))
	var starting sync.WaitGroup
	for i, s := range c.sessions {
		starting.Go(func() { faults[i] = s.open(ctx) })
	}
	starting.Wait()
	if ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	for i, s := range c.sessions {
		if faults[i] != nil {
			failed = append(failed, s.server.Name)
			c.Tell(fmt.Sprintf("without %s, which did not start: %s", s.server.Name, s.abandon(faults[i])))
			continue
		}
		switch same, err := c.Approver.vouch(s.account, s.listed); {
		case err != nil:
			return nil, nil, err
		case !same:
			failed = append(failed, s.server.Name)
			c.Tell(fmt.Sprintf("without %s, whose tools have changed since it was approved; pawl approve %s accepts them", s.server.Name, s.account.Holder.Name()))
			s.stop()
		default:
			tools = s.offer(tools)
			for _, listed := range s.listed {
				c.names = append(c.names, toolName(s.server.Name, listed.Name))
			}
		}
	}
	return tools, failed, nil
}

// Listed names every tool of the servers in use, whether or not the role can have it.
func (c *Client) Listed() []string { return c.names }

// offer appends those of the server's tools that the role can have.
func (s *session) offer(tools []tool.Tool) []tool.Tool {
	for i, listed := range s.listed {
		if !s.Writes && (listed.Annotations == nil || !listed.Annotations.ReadOnlyHint) {
			continue
		}
		if len(tools) == maxTools {
			s.Tell(fmt.Sprintf("without the last %d tools of %s: all servers together can have %d", len(s.listed)-i, s.server.Name, maxTools))
			break
		}
		offered, err := describe(s.server.Name, listed, s.Gate.Secrets)
		if err == nil && slices.ContainsFunc(tools, func(t tool.Tool) bool { return t.Name == offered.Name }) {
			err = errors.New("another has its name")
		}
		if err != nil {
			s.Tell(fmt.Sprintf("without the tool %s: %v", offered.Name, err))
			continue
		}
		tools = append(tools, tool.Tool{Tool: offered, Run: s.caller(listed.Name)})
	}
	return tools
}

// Close ends every server, with all that it has started.
func (c *Client) Close() (err error) {
	for _, s := range c.sessions {
		s.stop()
		if s.thread != nil {
			err = errors.Join(err, s.thread.Record())
		}
	}
	return err
}
