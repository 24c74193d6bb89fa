package worker

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"unicode"

	"github.com/coder/acp-go-sdk"

	"pawl/internal/gate"
	"pawl/internal/model"
)

// session runs an agent that speaks ACP. It gives it prompt, and then whatever
// comes on s.prompts.
func (s *sitting) session(ctx context.Context, tools []model.Tool, prompt string) error {
	cmd := s.command()
	cmd.Argv, cmd.Stdout = gate.Duplex(cmd.Argv...), s.stderr
	job, socket, err := s.cage.Converse(cmd)
	if err != nil {
		return err
	}
	s.job = job
	context.AfterFunc(ctx, func() { socket.Close() })
	client := &editor{tools: tools, words: gate.NewOutput(maxAnswer)}
	agent := acp.NewClientSideConnection(client, socket, socket)
	agent.SetLogger(slog.New(slog.DiscardHandler))
	s.serving.Go(func() { // What it has left behind may hold the socket open.
		<-job.Done()
		s.cage.StopAll()
	})
	s.prompts <- prompt
	s.serving.Go(func() {
		session, err := s.greet(ctx, agent)
		for {
			select {
			case <-ctx.Done():
				return
			case prompt := <-s.prompts:
				if err == nil {
					_, err = agent.Prompt(ctx, acp.PromptRequest{SessionId: session.SessionId, Prompt: []acp.ContentBlock{acp.TextBlock(prompt)}})
				}
				s.ended <- ending{strings.TrimSpace(string(client.words.Take())), err}
			}
		}
	})
	return nil
}

func (s *sitting) greet(ctx context.Context, agent *acp.ClientSideConnection) (acp.NewSessionResponse, error) {
	if _, err := agent.Initialize(ctx, acp.InitializeRequest{ProtocolVersion: acp.ProtocolVersionNumber}); err != nil {
		return acp.NewSessionResponse{}, err
	}
	return agent.NewSession(ctx, acp.NewSessionRequest{Cwd: s.cage.Dir(), McpServers: []acp.McpServer{
		{Stdio: &acp.McpServerStdio{Name: "pawl", Command: "/usr/bin/env", Args: []string{"bash", s.home.bridge()}, Env: []acp.EnvVariable{}}},
	}})
}

// An editor is the client that an ACP agent sees. It has no files or terminals
// to offer, and permits only pawl's tools.
type editor struct {
	unoffered
	tools []model.Tool
	words *gate.Output // since its last call
}

func (e *editor) SessionUpdate(_ context.Context, n acp.SessionNotification) (err error) {
	if n.Update.ToolCall != nil {
		e.words.Take()
	}
	if chunk := n.Update.AgentMessageChunk; chunk != nil && chunk.Content.Text != nil {
		_, err = e.words.Write([]byte(chunk.Content.Text.Text))
	}
	return err
}

func (e *editor) RequestPermission(_ context.Context, r acp.RequestPermissionRequest) (acp.RequestPermissionResponse, error) {
	name, named := r.ToolCall.Name.Value()
	if !named {
		name, _ = r.ToolCall.Title.Value()
	}
	wanted := acp.PermissionOptionKindRejectOnce
	if ours(name, e.tools) {
		wanted = acp.PermissionOptionKindAllowOnce
	}
	for _, option := range r.Options {
		if option.Kind == wanted {
			return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(option.OptionId)}, nil
		}
	}
	return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}, nil
}

// ours reports whether a title names pawl and one of its tools, and nothing
// else. Agents spell that as mcp__pawl__bash, pawl/bash or "bash (pawl MCP Server)".
func ours(title string, tools []model.Tool) bool {
	words := func(s string) []string {
		all := strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("_-./:()", r) })
		return slices.Sorted(slices.Values(slices.DeleteFunc(all, func(w string) bool { return w == "mcp" || w == "server" || w == "tool" })))
	}
	return slices.ContainsFunc(tools, func(t model.Tool) bool { return slices.Equal(words(title), words("pawl "+t.Name)) })
}

var errUnoffered = errors.New("use the tools of the MCP server pawl")

// unoffered refuses the methods of the capabilities that pawl does not announce.
type unoffered struct{}

func (unoffered) CreateElicitation(context.Context, acp.CreateElicitationRequest) (r acp.CreateElicitationResponse, _ error) {
	return r, errUnoffered
}

func (unoffered) ReadTextFile(context.Context, acp.ReadTextFileRequest) (r acp.ReadTextFileResponse, _ error) {
	return r, errUnoffered
}

func (unoffered) WriteTextFile(context.Context, acp.WriteTextFileRequest) (r acp.WriteTextFileResponse, _ error) {
	return r, errUnoffered
}

func (unoffered) CreateTerminal(context.Context, acp.CreateTerminalRequest) (r acp.CreateTerminalResponse, _ error) {
	return r, errUnoffered
}

func (unoffered) KillTerminal(context.Context, acp.KillTerminalRequest) (r acp.KillTerminalResponse, _ error) {
	return r, errUnoffered
}

func (unoffered) TerminalOutput(context.Context, acp.TerminalOutputRequest) (r acp.TerminalOutputResponse, _ error) {
	return r, errUnoffered
}

func (unoffered) ReleaseTerminal(context.Context, acp.ReleaseTerminalRequest) (r acp.ReleaseTerminalResponse, _ error) {
	return r, errUnoffered
}

func (unoffered) WaitForTerminalExit(context.Context, acp.WaitForTerminalExitRequest) (r acp.WaitForTerminalExitResponse, _ error) {
	return r, errUnoffered
}

func (unoffered) CompleteElicitation(context.Context, acp.CompleteElicitationNotification) error {
	return errUnoffered
}
