package mcpclient

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/grant"
	"pawl/internal/journal"
	"pawl/internal/policy"
	"pawl/internal/secret"
	"pawl/internal/text"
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
	s.life, s.undo = life, []func(){unguard}
	s.thread = s.Approver.Journal.Thread(s.Gate.Run, event.Sender(s.account.Holder))
	annex := gate.Annex{Grants: grants, Secret: s.Secret}
	if s.privileged() && s.Approver.fromWorkspace(s.server) {
		annex.Rewind = s.Rewind
	}
	cage, err := s.Gate.Annex(life, s.thread, annex)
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

// privileged reports whether the server holds anything that a role may lack: a
// grant, or a key in the user's own entry, which no role can read.
func (s *session) privileged() bool {
	if !s.server.Project && len(s.server.Env)+len(secret.FromArgs(s.server.Argv)) > 0 {
		return true
	}
	return slices.ContainsFunc(s.account.In(grant.Approved), func(g policy.Grant) bool { return g.Kind != policy.Serve && g.Kind != policy.Tools })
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
	s.stop()
	if s.job != nil {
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
