package engine

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/journal"
	"pawl/internal/mcpclient"
	"pawl/internal/tool"
	"pawl/internal/userhook"
)

// aside returns the thread of an annex. The run does not observe it, so what an
// annex is refused is not filed as a role's request.
func (r *Run) aside(sender event.Sender) *journal.Thread { return r.Journal().Thread(r.ID, sender) }

// secretFiles returns the workspace's own, as absolute paths.
func (r *Run) secretFiles() (paths []string) {
	for _, path := range r.workspace.Masked() {
		paths = append(paths, filepath.Join(r.workspace.Gate().Workspace, string(path)))
	}
	return paths
}

// SurveyServers brings the ledger up to the MCP servers that a run in workspace
// would have, and says what is wrong with the entries that are broken.
func (e *Engine) SurveyServers(workspace string) (broken []error, err error) {
	secrets, err := e.Secrets()
	if err != nil {
		return nil, err
	}
	approver := mcpclient.Approver{Journal: e.Journal, Ledger: e.grants, Secrets: secrets, Workspace: workspace, Dir: workspace}
	servers, broken := config.Servers(e.Places, workspace, gate.Getenv(e.Environ))
	for _, server := range servers {
		if _, err := approver.Declare(server); err != nil {
			return nil, err
		}
	}
	return broken, nil
}

func (s *stage) servers() *mcpclient.Client {
	g := s.workspace.Gate()
	return &mcpclient.Client{
		Gate: g, Cage: s.desk.Cage, Secret: s.secretFiles(), Rewind: s.workspace.Rewind, Writes: s.role.Writes(),
		Approver: mcpclient.Approver{Journal: s.Journal(), Ledger: s.engine.grants, Secrets: g.Secrets, Workspace: s.Workspace, Dir: g.Workspace},
		Tell:     func(line string) { s.tell(notice("mcp", "%s", line)) },
	}
}

// served returns the tools of the role's MCP servers.
func (s *stage) served(ctx context.Context, client *mcpclient.Client) ([]tool.Tool, error) {
	servers, broken := config.Servers(s.engine.Places, s.Workspace, gate.Getenv(s.engine.Environ))
	for _, fault := range broken {
		client.Tell(s.gate.Secrets.String(fault.Error()))
	}
	tools, failed, err := client.Open(ctx, slices.DeleteFunc(servers, func(server config.Server) bool { return s.absent[server.Name] }))
	for _, name := range failed {
		if s.absent == nil {
			s.absent = map[string]bool{}
		}
		s.absent[name] = true
	}
	return tools, err
}

func (s *stage) hooks() *userhook.Around {
	return &userhook.Around{
		Hooks: s.settings.Hooks, Role: s.role, Gate: s.workspace.Gate(), Thread: s.aside(userhook.Sender), Desk: s.desk, Secret: s.secretFiles(),
	}
}

// finished runs the user's hooks once a run's end is recorded and published, so
// they can change nothing of it.
func (r *Run) finished() error {
	for _, h := range r.settings.Hooks {
		if h.On != config.RunEnd || r.gate == nil { // It has been cancelled in the queue.
			continue
		}
		switch objection, err := userhook.AtEnd(context.Background(), r.gate, r.aside(userhook.Sender), h, r.Outcome()); {
		case errors.As(err, new(*event.BlockedError)):
			r.tell(notice("hook", "%s was not run: %v", h.Source, err))
		case err != nil:
			return err
		case objection != "":
			r.tell(notice("hook", "%s %s", h.Source, objection))
		}
	}
	return nil
}
