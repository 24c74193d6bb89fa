package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"pawl/internal/model"
	"pawl/internal/text"
	"pawl/internal/tool"
	"pawl/internal/tree"
)

const maxImage = 3 << 20

// caller returns what runs the calls of one tool.
func (s *session) caller(name string) func(context.Context, model.Call) (tool.Result, error) {
	return func(ctx context.Context, call model.Call) (result tool.Result, _ error) {
		if !gjson.Valid(call.Args) || !gjson.Parse(call.Args).IsObject() {
			return tool.Refusef("The arguments must be one JSON object. Call %s again.", call.Name), nil
		}
		if s.peer == nil {
			return tool.Refusef("The server %s has been stopped. Go on without its tools.", s.server.Name), nil
		}
		err := s.Cage.Perform(call.Name, func() (fault error) {
			result, fault = s.call(name, call)
			return fault
		})
		return result, cmp.Or(err, ctx.Err())
	}
}

// call returns a result for the model even where the server has failed.
func (s *session) call(name string, call model.Call) (tool.Result, error) {
	limit := cmp.Or(s.server.Timeout, s.Gate.Limits.CommandTimeout)
	ctx, cancel := context.WithTimeoutCause(s.life, limit, fmt.Errorf("it was silent for %v", limit))
	defer cancel()
	var reply *mcp.CallToolResult
	err := within(ctx, func() (err error) {
		reply, err = s.peer.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(call.Args)})
		return err
	}, func() {
		if s.job != nil {
			s.job.Stop("it did not answer")
		}
	})
	switch {
	case err == nil:
		return render(reply, call), nil
	case refused(err):
		return tool.Refusef("%s refused the call: %s", s.server.Name, text.Line(err.Error(), tool.MaxResult)), nil
	}
	why := s.abandon(err)
	s.Tell(fmt.Sprintf("without %s from now on: %s", s.server.Name, why))
	return tool.Refusef("The server %s failed, and the call's outcome is unknown: %s. Go on without its tools.", s.server.Name, why), errors.New(why)
}

// refused reports whether err is a server's own answer. The library gives its
// failures of transport that form too, with codes from a range of its own.
func refused(err error) bool {
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (answer.Code > -32003 || answer.Code < -32005)
}

// render turns a server's reply into a result, with at most one image.
func render(reply *mcp.CallToolResult, call model.Call) tool.Result {
	result := tool.Result{Failed: reply.IsError}
	var parts []string
	for _, content := range reply.Content {
		part := "[content that pawl cannot show]"
		switch c := content.(type) {
		case *mcp.TextContent:
			part = c.Text
		case *mcp.ResourceLink:
			part = fmt.Sprintf("[resource %s: %s]", c.Name, c.URI)
		case *mcp.EmbeddedResource:
			if c.Resource != nil {
				part = fmt.Sprintf("[resource %s]\n%s", c.Resource.URI, c.Resource.Text)
			}
		case *mcp.ImageContent:
			kind := http.DetectContentType(c.Data)
			if result.Image == nil && len(c.Data) <= maxImage && slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
				part, result.Image = "[an image]", &model.Image{MediaType: kind, Data: c.Data}
			}
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 && reply.StructuredContent != nil {
		encoded, _ := json.Marshal(reply.StructuredContent) // It came as JSON.
		parts = append(parts, string(encoded))
	}
	if result.Text = text.Plain(strings.Join(parts, "\n")); !result.Failed {
		result.Marks = []string{call.Name + " " + tree.Sum([]byte(call.Args)).Short()}
	}
	return result
}
