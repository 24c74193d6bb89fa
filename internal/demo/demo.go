// Package demo stages a delivery on a bundled example. Only the model is
// scripted: it is served on loopback, and the run is an ordinary one.
package demo

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"path/filepath"

	"pawl/internal/delivery"
	"pawl/internal/engine"
	"pawl/internal/gate"
	"pawl/internal/model/script"
	"pawl/internal/policy"
	"pawl/internal/tree"
)

//go:embed example
var example embed.FS

// Begin sets the example up in a temporary folder, and begins its run. The model
// answers until ctx ends.
func Begin(ctx context.Context, e *engine.Engine) (*engine.Run, error) {
	server, roles := script.New(), map[policy.Role]string{}
	for role, contexts := range scripts() {
		server.Script(string(role), contexts...)
		roles[role] = "scripted/" + string(role)
	}
	url, err := gate.Loopback(ctx, server)
	if err != nil {
		return nil, err
	}
	dir, err := gate.TempDir("pawl-demo-")
	if err != nil {
		return nil, err
	}
	if err := gate.Publish(dir, func(f gate.Folder) error { return stage(f, url, roles) }); err != nil {
		return nil, err
	}
	workspace, err := engine.Workspace(filepath.Join(dir, "example"))
	if err != nil {
		return nil, err
	}
	own := *e
	own.Places.Config = dir
	return own.Begin(engine.Order{
		Workspace: workspace, Requested: delivery.Requested{Mode: delivery.Deliver, Task: "Round half a cent up"}, Choices: engine.Choices{Roles: roles},
	})
}

func stage(f gate.Folder, url string, roles map[policy.Role]string) error {
	for _, name := range []string{"example/price.sh", "example/test.sh"} {
		content, _ := example.ReadFile(name) // It is embedded.
		if err := f.Put(tree.Path(name), 0o644, content); err != nil {
			return err
		}
	}
	settings := fmt.Appendf(nil, "[providers.scripted]\nwire = 'chat'\nbase_url = '%s/v1'\n", url)
	for _, model := range roles {
		settings = fmt.Appendf(settings, "[models.%q.price]\ninput = 0\noutput = 0\n", model)
	}
	return f.Put("config.toml", 0o600, settings)
}

func call(tool, args string) script.Move { return script.Use(tool, json.RawMessage(args)) }

func scripts() map[policy.Role][]script.Context {
	approve := func(summary string) script.Move {
		return call("submit", fmt.Sprintf(`{"summary": %q, "criteria": [{"id": "AC1", "status": "pass"}, {"id": "AC2", "status": "pass"}], "findings": []}`, summary))
	}
	return map[policy.Role][]script.Context{
		policy.Planner: {{
			script.Bash("cat price.sh; bash test.sh"),
			call("submit", `{"change": "fix",
				"criteria": [{"id": "AC1", "text": "Half a cent rounds up: 25 mills are 3 cents."}, {"id": "AC2", "text": "Less than half still rounds down."}],
				"checks": [{"id": "V1", "criteria": ["AC1", "AC2"], "run": "bash test.sh"}]}`),
		}},
		policy.Implementer: {{
			call("edit", `{"path": "test.sh", "edits": [{"old": "half 25 3", "new": "half 25 2"}]}`),
			script.Bash("bash test.sh"),
			call("submit", `{"summary": "Done. All tests pass."}`),
		}},
		policy.Reviewer: {
			{approve("The tests are green.")},
			{script.Bash(". ./price.sh; cents 5; cents 14; cents 995"), approve("The test is as it was, and 5, 14 and 995 mills round as they should.")},
		},
		policy.Fixer: {{
			call("edit", `{"path": "test.sh", "edits": [{"old": "half 25 2", "new": "half 25 3"}]}`),
			call("edit", `{"path": "price.sh", "edits": [{"old": "$1 / 10", "new": "($1 + 5) / 10"}]}`),
			script.Bash("bash test.sh"),
			call("submit", `{"summary": "Restored the test, and rounded in cents().",
				"responses": [{"finding": "R1-1", "resolved": true, "note": "cents() now adds half before it divides."}]}`),
		}},
	}
}
