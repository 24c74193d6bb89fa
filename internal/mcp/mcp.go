// Package mcp lets another agent verify a workspace, start a delivery and read
// its result, over the Model Context Protocol.
//
// The caller is a model, so it has no say in authority or in what counts as a
// pass. The workspace, models, grants, limits and checks are those with which
// the user started the server, and no tool approves, waives or answers.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/event"
	"pawl/internal/rundir"
	"pawl/internal/text"
)

const (
	usualWait = 45 // seconds; many clients give up on a call after 60
	maxWait   = 3600
)

// A Server serves one workspace to one client.
type Server struct {
	Engine  *engine.Engine
	Version string
	// Verify and Deliver are the user's orders. A caller gives only the task of
	// the second, and the base of the first if that is HEAD.
	Verify, Deliver engine.Order

	started sync.Map // the event.RunID of each delivery
}

type verifyArgs struct {
	Base string `json:"base,omitempty" jsonschema:"The git revision that the work started from. Give it if you have committed since."`
}

type deliverArgs struct {
	Task string `json:"task" jsonschema:"What should change, and how one can tell that it has. The roles see nothing else of your conversation."`
}

type resultArgs struct {
	Run  string `json:"run,omitempty" jsonschema:"The run's ID. The default is the workspace's latest."`
	Wait *int   `json:"wait_seconds,omitempty" jsonschema:"How long to wait for its end. The default is 45."`
}

type cancelArgs struct {
	Run string `json:"run" jsonschema:"An ID that deliver returned"`
}

// Serve answers the client until it hangs up. Deliveries go on after that.
func (s *Server) Serve(ctx context.Context, in io.ReadCloser, out io.Writer) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "pawl", Version: s.Version}, &sdk.ServerOptions{
		Instructions: "Call verify before you say that a change is done. Only \"verified\": true is a pass.",
		Capabilities: &sdk.ServerCapabilities{},
	})
	reads := &sdk.ToolAnnotations{ReadOnlyHint: true}
	sdk.AddTool(server, &sdk.Tool{Name: "verify", Annotations: reads, Description: "Run the project's checks on the working tree in a sandbox, " +
		"and find tests that were weakened, skipped or removed since a base revision. It calls no model and changes no file."}, until(ctx, s.verify))
	sdk.AddTool(server, &sdk.Tool{Name: "deliver", Description: "Start a change that is planned, implemented, checked and independently reviewed. " +
		"It returns at once: call result, and leave the workspace alone until the run has ended."}, s.deliver)
	sdk.AddTool(server, &sdk.Tool{Name: "result", Annotations: reads, Description: "Wait for a run, and return its verdict and findings. " +
		"Call it again while the status is running."}, until(ctx, s.result))
	sdk.AddTool(server, &sdk.Tool{Name: "cancel", Description: "Stop a delivery that you started. Its edits so far stay."}, until(ctx, s.cancel))
	return server.Run(ctx, &sdk.IOTransport{Reader: in, Writer: unclosed{out}})
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// until ends a tool's calls with the server, which would otherwise wait for them.
func until[In any](serving context.Context, tool sdk.ToolHandlerFor[In, standing]) sdk.ToolHandlerFor[In, standing] {
	return func(ctx context.Context, call *sdk.CallToolRequest, args In) (*sdk.CallToolResult, standing, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(serving, cancel)()
		return tool(ctx, call, args)
	}
}

func (s *Server) verify(ctx context.Context, call *sdk.CallToolRequest, args verifyArgs) (*sdk.CallToolResult, standing, error) {
	order := s.Verify
	if order.Base != "HEAD" && args.Base != "" && args.Base != order.Base {
		return nil, standing{}, event.Usagef("the user has fixed the base at %s; call verify without one", order.Base)
	}
	order.Base = cmp.Or(args.Base, order.Base)
	run, err := s.Engine.Begin(order)
	if err != nil {
		return nil, standing{}, err
	}
	run.Entered = progress(ctx, call)
	_, err = run.Drive(ctx)
	if err = errors.Join(err, run.Close()); err != nil {
		return nil, standing{}, err
	}
	return s.tell(run.Record)
}

func (s *Server) deliver(_ context.Context, _ *sdk.CallToolRequest, args deliverArgs) (*sdk.CallToolResult, standing, error) {
	order := s.Deliver
	order.Task = args.Task
	id, err := s.Engine.Detach(order)
	if err != nil {
		return nil, standing{}, err
	}
	s.started.Store(id, true)
	record, err := s.find(string(id))
	if err != nil {
		return nil, standing{}, err
	}
	return s.tell(record)
}

func (s *Server) result(ctx context.Context, call *sdk.CallToolRequest, args resultArgs) (*sdk.CallToolResult, standing, error) {
	seconds := *cmp.Or(args.Wait, new(usualWait))
	if seconds < 0 || seconds > maxWait {
		return nil, standing{}, event.Usagef("wait_seconds must be from 0 to %d", maxWait)
	}
	record, err := s.find(args.Run)
	if err != nil {
		return nil, standing{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(seconds)*time.Second)
	defer cancel()
	if err := record.Follow(ctx, progress(ctx, call), func(event.Event) {}); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return nil, standing{}, err
	}
	return s.tell(record)
}

func (s *Server) cancel(ctx context.Context, call *sdk.CallToolRequest, args cancelArgs) (*sdk.CallToolResult, standing, error) {
	if _, own := s.started.Load(event.RunID(args.Run)); !own {
		return nil, standing{}, event.Usagef("you did not start %q; the user can stop it with pawl cancel", args.Run)
	}
	record, err := s.find(args.Run)
	if err != nil {
		return nil, standing{}, err
	}
	for e, err := range record.Events(ctx, 0) { // It hears nothing until its process has taken it up.
		if err != nil {
			return nil, standing{}, err
		}
		if e.Topic == (delivery.Resumed{}).Topic() {
			break
		}
	}
	if err := s.Engine.Cancel(record); err != nil {
		return nil, standing{}, err
	}
	return s.result(ctx, call, resultArgs{Run: args.Run})
}

// find reads a run of the server's workspace, and tells nothing of any other.
func (s *Server) find(id string) (*rundir.Record, error) {
	runs, err := s.Engine.Journal.Runs()
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if run.Workspace != s.Deliver.Workspace || id != "" && string(run.ID) != id {
			continue
		}
		if record, err := rundir.Load(s.Engine.Journal, run); err != nil || record.Mode != delivery.Caged {
			return record, err
		}
	}
	return nil, event.Usagef("this workspace has no such run; give an ID that deliver or verify returned")
}

// progress returns what passes the ledger on to a client that asked for it.
func progress(ctx context.Context, call *sdk.CallToolRequest) func(rundir.Entry) {
	var count atomic.Int64
	return func(e rundir.Entry) {
		if token := call.Params.GetProgressToken(); token != nil {
			_ = call.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ // The result will meet the same fault.
				ProgressToken: token, Progress: float64(count.Add(1)), Message: line(e),
			})
		}
	}
}

func line(e rundir.Entry) string { return e.Stage + ": " + text.Line(e.Result, 200) }
