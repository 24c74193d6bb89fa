//go:build linux

package outside

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// newServer returns an MCP server whose tools run a script: "look", which says
// that it only reads, and "change". Each of extra is NAME or NAME=SCHEMA of one
// more, which returns its own name.
func newServer(extra ...string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{PageSize: 2})
	type args struct {
		Script string `json:"script"`
	}
	run := func(_ context.Context, _ *mcp.CallToolRequest, a args) (*mcp.CallToolResult, any, error) {
		output, err := exec.Command("bash", "-c", a.Script).CombinedOutput()
		return &mcp.CallToolResult{IsError: err != nil, Content: []mcp.Content{&mcp.TextContent{Text: string(output)}}}, nil, nil
	}
	mcp.AddTool(server, &mcp.Tool{Name: "look", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, run)
	mcp.AddTool(server, &mcp.Tool{Name: "change"}, run)
	for _, entry := range extra {
		name, schema, given := strings.Cut(entry, "=")
		if !given {
			schema = `{"type": "object"}`
		}
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(schema)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if name == "refuse" {
				return nil, errors.New("not today")
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "I am " + name}}}, nil
		})
	}
	return server
}

// serve runs newServer on stdio, with the further tools that a file may name.
func serve(args []string) error {
	fmt.Println("A banner, where only messages belong.")
	more, _ := os.ReadFile("more-tools") // Most tests have none.
	return newServer(append(args, strings.Fields(string(more))...)...).Run(context.Background(), &mcp.StdioTransport{})
}
