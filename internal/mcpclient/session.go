package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/grant"
	"pawl/internal/journal"
	"pawl/internal/model"
	"pawl/internal/policy"
	"pawl/internal/text"
	"pawl/internal/tool"
)

const (
	maxListed = 2000 // tools of one server, whose pages may never end
	maxStderr = 600
	// farewell is how long a server has to take its leave.
	farewell = time.Second
)

// A session is one server, for the length of one role.
type session struct {
	*Client
	server  config.Server
	account grant.Account

	thread *journal.Thread
	life   context.Context // ends when its grants are revoked, or it is stopped
	undo   []func()
	job    *gate.Job // nil for a server that is reached over HTTP
	stderr *gate.Output
	peer   *mcp.ClientSession
	listed []*mcp.Tool // by name
}

func (s *session) open(ctx context.Context) error {
	grants := slices.DeleteFunc(s.account.In(grant.Approved), func(g policy.Grant) bool { return g.Kind == policy.Write && !s.Writes })
	life, unguard := s.Approver.Ledger.Guard(ctx, s.account)
	s.life, s.undo, s.thread = life, []func(){unguard}, s.Journal.Thread(s.Gate.Run, event.Sender(s.account.Holder))
	cage, err := s.Gate.Annex(life, s.thread, gate.Annex{Grants: grants, Secret: s.Secret})
	if err != nil {
		return err
	}
	// Every process has ended before stop returns, and so before the next role's start.
	context.AfterFunc(life, func() { cage.Close() })
	s.undo = append(s.undo, func() { cage.Close() })
	transport, err := s.transport(cage)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(life, s.server.StartTimeout, fmt.Errorf("it was silent for %v", s.server.StartTimeout))
	defer cancel()
	return within(ctx, func() error { return s.greet(ctx, transport) }, func() { cage.Close() })
}

// within returns the error of do, or why ctx ended. Since a write to a server
// that does not read heeds no context, it is cut off then.
func within(ctx context.Context, do func() error, cutOff func()) error {
	defer context.AfterFunc(ctx, cutOff)()
	if err := do(); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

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
	// Many a program loads code from where it starts, and the approval of a user's
	// server holds in every workspace.
	argv := gate.Duplex(s.server.Argv...)
	if s.server.Project {
		argv = gate.In(s.Gate.Workspace, argv...)
	}
	job, socket, err := cage.Converse(gate.Command{Argv: argv, Env: s.server.Env, Stdout: s.stderr})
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

func (s *session) greet(ctx context.Context, transport mcp.Transport) (err error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "pawl", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	if s.peer, err = client.Connect(ctx, transport, nil); err != nil {
		return err
	}
	for listed, err := range s.peer.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if s.listed = append(s.listed, listed); len(s.listed) > maxListed {
			return fmt.Errorf("it lists more than %d tools", maxListed)
		}
	}
	slices.SortStableFunc(s.listed, func(a, b *mcp.Tool) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

// stop ends the server for good.
func (s *session) stop() {
	if peer := s.peer; peer != nil {
		closed := make(chan struct{})
		go func() {
			defer close(closed)
			peer.Close()
		}()
		select {
		case <-closed:
		case <-time.After(farewell):
		}
	}
	for _, undo := range slices.Backward(s.undo) {
		undo()
	}
	s.peer, s.undo = nil, nil
}

// abandon stops the server, and says in one line what went wrong with it.
func (s *session) abandon(fault error) string {
	why := fault.Error()
	if s.stop(); s.job != nil {
		if denied := s.job.Exit().Denied; len(denied) > 0 {
			why += fmt.Sprintf(`; it was refused %s, which "allow": ["net=%[1]s"] in its entry would open`, denied[0])
		}
		if said := strings.TrimSpace(string(s.stderr.Take())); said != "" {
			why += "; it said: " + said
		}
	} else if s.server.URL != nil { // Its path or its query may be the key.
		why = strings.ReplaceAll(why, s.server.URL.String(), s.server.URL.Host)
	}
	return text.Line(s.Gate.Secrets.String(why), 2*maxStderr)
}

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
