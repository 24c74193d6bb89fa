package worker

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pawl/internal/config"
	"pawl/internal/gate"
	"pawl/internal/model"
	"pawl/internal/policy"
	"pawl/internal/text"
)

// bridge is the MCP server that an agent starts. It joins its own stdio to pawl.
// The token keeps out other processes where the cage shares the host's ports.
const bridge = `exec 3<>/dev/tcp/127.0.0.1/%d || exit
printf %%s %s >&3
cat <&0 >&3 &
exec cat <&3
`

const maxComplaint = 500

// A sitting is one process of an agent, in a cage of its own.
type sitting struct {
	agent config.Outside
	cage  *gate.Cage
	home  *home
	job   *gate.Job

	requests chan *request
	prompts  chan string // for an agent that speaks ACP
	ended    chan ending
	joined   atomic.Bool // it has connected to the tools
	stderr   *gate.Output

	hangUp  context.CancelFunc
	serving sync.WaitGroup
}

// A request is one call that waits for its result.
type request struct {
	tool, args string
	reply      chan model.Result
}

// An ending is how an agent left off by itself.
type ending struct {
	answer string
	fault  error
}

func (w *Worker) start(ctx context.Context, tools []model.Tool, prompt string) (_ *sitting, err error) {
	s := &sitting{agent: w.Agent, requests: make(chan *request), prompts: make(chan string, 1), ended: make(chan ending, 1), stderr: gate.NewOutput(maxComplaint)}
	if s.cage, err = w.Gate.Annex(ctx, w.Thread, gate.Annex{Grants: grants(w.Agent, gate.Getenv(w.Gate.Environ)), Blind: true}); err != nil {
		return nil, err
	}
	ctx, s.hangUp = context.WithCancel(ctx)
	s.home = &home{dir: filepath.Join(s.cage.Dir(), "home"), agent: w.Agent, secrets: w.Gate.Secrets}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.close())
		}
	}()
	script, err := s.serve(ctx, tools)
	if err != nil {
		return nil, err
	}
	if err := s.home.furnish(script); err != nil {
		return nil, err
	}
	s.serving.Go(func() { s.home.keep(ctx) })
	if w.Agent.ACP {
		return s, s.session(ctx, tools, prompt)
	}
	return s, s.prompt(prompt)
}

// grants returns all that an agent may reach: that includes the server which a
// variable such as ANTHROPIC_BASE_URL sends it to.
func grants(a config.Outside, getenv func(string) string) policy.Grants {
	all := slices.Clone(a.Grants)
	for _, key := range a.Keys {
		all = append(all, policy.Grant{Kind: policy.Env, Value: key})
	}
	for _, name := range all.Values(policy.Env) {
		if u, err := url.Parse(getenv(name)); strings.HasSuffix(name, "_BASE_URL") && err == nil && u.Host != "" {
			all = append(all, policy.Grant{Kind: policy.Net, Value: config.Address(u)})
		}
	}
	return all
}

// command returns the agent's, to be run in an empty folder.
func (s *sitting) command() gate.Command {
	fill := strings.NewReplacer("{home}", s.home.dir, "{bridge}", s.home.bridge())
	cmd := gate.Command{Argv: slices.Clone(s.agent.Argv), Env: slices.Concat(s.home.env(), s.agent.Env)}
	if s.agent.Model != "" {
		cmd.Argv = append(cmd.Argv, s.agent.ModelFlag, s.agent.Model)
	}
	for _, words := range [][]string{cmd.Argv, cmd.Env} {
		for i, word := range words {
			words[i] = fill.Replace(word)
		}
	}
	return cmd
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

// explain stops an agent that has failed, and says in one line what is known of that.
func (s *sitting) explain(fault error) string {
	s.cage.StopAll()
	why := []string{text.Line(s.cage.Redact(fault.Error()), maxComplaint)}
	if said := strings.TrimSpace(string(s.stderr.Take())); said != "" {
		why = append(why, "it said: "+text.Line(text.Plain(said), 2*maxComplaint))
	}
	for _, host := range s.job.Exit().Denied {
		if slices.Contains(s.agent.Grants.Values(policy.Net), host) {
			why = append(why, "it could not reach "+host)
		} else {
			why = append(why, fmt.Sprintf("it was refused %s, which allow in [outside.%s] can open", host, s.agent.Name))
		}
	}
	return strings.Join(why, "; ")
}

func (s *sitting) close() error {
	s.cage.StopAll() // First, so that it takes no hanging up for a reason to ask its model again.
	s.hangUp()
	s.serving.Wait()
	return errors.Join(s.home.leave(), s.cage.Close())
}
