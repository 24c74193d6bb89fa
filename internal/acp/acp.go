// Package acp makes pawl an agent for editors that speak the Agent Client
// Protocol. A prompt is a run, and its stages are the plan.
//
// The editor stands for the user: through permission requests it approves a
// brief, rules on a grant and answers a question. pawl never asks it to write a
// file or run a command, so every effect still passes the gate.
package acp

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"path/filepath"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
)

// Serve answers an editor until it hangs up or ctx ends, and then cancels the runs
// at work. orders are the user's for each mode, without a workspace.
func Serve(ctx context.Context, e *engine.Engine, orders map[delivery.Mode]engine.Order, version string, in io.Reader, out io.Writer) {
	ctx, hangUp := context.WithCancel(ctx)
	s := &server{engine: e, orders: orders, version: version, serving: ctx, sessions: map[sdk.SessionId]*session{}}
	s.mu.Lock() // The connection starts to read at once.
	s.editor = sdk.NewAgentSideConnection(s, out, in)
	s.mu.Unlock()
	select {
	case <-ctx.Done():
	case <-s.editor.Done():
	}
	s.mu.Lock()
	hangUp()
	s.mu.Unlock()
	s.turns.Wait()
}

// A server implements sdk.Agent.
type server struct {
	unoffered
	engine  *engine.Engine
	orders  map[delivery.Mode]engine.Order
	version string
	serving context.Context
	turns   sync.WaitGroup

	mu       sync.Mutex
	editor   *sdk.AgentSideConnection
	sessions map[sdk.SessionId]*session
}

// A session is one conversation. It takes one turn at a time.
type session struct {
	id        sdk.SessionId
	workspace string
	turn      sync.Mutex
	last      event.RunID
}

func (s *server) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber, AgentInfo: &sdk.Implementation{Name: "pawl", Version: s.version},
		AgentCapabilities: sdk.AgentCapabilities{PromptCapabilities: sdk.PromptCapabilities{EmbeddedContext: true}},
	}, nil
}

func (s *server) NewSession(ctx context.Context, r sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	if !filepath.IsAbs(r.Cwd) {
		return sdk.NewSessionResponse{}, explain(event.Usagef("cwd must be an absolute path"))
	}
	workspace, err := engine.Workspace(r.Cwd)
	if err == nil {
		_, err = s.engine.Settings(workspace)
	}
	if err != nil {
		return sdk.NewSessionResponse{}, explain(err)
	}
	opened := &session{id: sdk.SessionId(rand.Text()), workspace: workspace}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[opened.id] = opened
	context.AfterFunc(ctx, func() { s.send(opened, offerCommands()) }) // The editor must have the reply first.
	return sdk.NewSessionResponse{SessionId: opened.id}, nil
}

func (s *server) Prompt(ctx context.Context, r sdk.PromptRequest) (sdk.PromptResponse, error) {
	current, err := s.admit(r.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, explain(err)
	}
	defer s.turns.Done()
	current.turn.Lock()
	defer current.turn.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.serving, cancel)()

	t := &turn{server: s, session: current}
	err = t.take(ctx, r.Prompt)
	switch {
	case ctx.Err() != nil:
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
	case err != nil:
		return sdk.PromptResponse{}, explain(err)
	default:
		return sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, nil
	}
}

// admit counts a turn in, unless the server is closing.
func (s *server) admit(id sdk.SessionId) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions[id] == nil || s.serving.Err() != nil {
		return nil, event.Usagef("there is no session %q; start a new one", id)
	}
	s.turns.Add(1)
	return s.sessions[id], nil
}

// Cancel has nothing to do, as the connection ends the prompt's context.
func (*server) Cancel(context.Context, sdk.CancelNotification) error { return nil }

// send tells the editor something, even of a turn that is cancelled.
func (s *server) send(to *session, update sdk.SessionUpdate) {
	_ = s.editor.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: to.id, Update: update}) // Serve notices an editor that has gone.
}

// explain puts an error's words where editors show them.
func explain(err error) error {
	explained := sdk.NewInternalError(nil)
	if errors.As(err, new(*event.UsageError)) {
		explained = sdk.NewInvalidParams(nil)
	}
	explained.Message = err.Error()
	return explained
}
