package worker

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"net"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pawl/internal/model"
)

// bridge is the MCP server that an agent starts. It joins its own stdio to pawl.
// The token keeps out other processes where the cage shares the host's ports.
const bridge = `exec 3<>/dev/tcp/127.0.0.1/%d || exit
printf %%s %s >&3
cat <&0 >&3 &
exec cat <&3
`

// A request is one call that waits for its result.
type request struct {
	tool, args string
	reply      chan model.Result
}

// serve offers the tools inside the cage, and returns the script that reaches them.
func (s *sitting) serve(ctx context.Context, tools []model.Tool) (script string, _ error) {
	server := mcp.NewServer(&mcp.Implementation{Name: "pawl", Version: "1"}, nil)
	for _, t := range tools {
		server.AddTool(&mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema}, func(call context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return s.relay(ctx, call, r.Params)
		})
	}
	listener, err := s.cage.Listen()
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	token := rand.Text()
	s.serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.serving.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { conn.Close() })()
				shown := make([]byte, len(token))
				if _, err := io.ReadFull(conn, shown); err == nil && subtle.ConstantTimeCompare(shown, []byte(token)) == 1 {
					s.joined.Store(true)
					_ = server.Run(ctx, &mcp.IOTransport{Reader: conn, Writer: conn}) // The agent will say what it missed.
				}
			})
		}
	})
	return fmt.Sprintf(bridge, listener.Addr().(*net.TCPAddr).Port, token), nil
}

// relay has one call wait for its turn, and then for its result.
func (s *sitting) relay(ctx, call context.Context, params *mcp.CallToolParamsRaw) (*mcp.CallToolResult, error) {
	r := &request{params.Name, string(params.Arguments), make(chan model.Result, 1)}
	if r.args == "" || r.args == "null" {
		r.args = "{}"
	}
	select {
	case s.requests <- r:
	case <-call.Done():
		return nil, call.Err()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case result := <-r.reply:
		reply := &mcp.CallToolResult{IsError: result.Failed, Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}}
		if image := result.Image; image != nil {
			reply.Content = append(reply.Content, &mcp.ImageContent{MIMEType: image.MediaType, Data: image.Data})
		}
		return reply, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
