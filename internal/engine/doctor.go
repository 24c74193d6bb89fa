package engine

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/model"
	"pawl/internal/runner"
)

// Probe tries each protection that a cage would have under these settings.
func (e *Engine) Probe(ctx context.Context, s config.Settings) (_ []gate.Finding, err error) {
	dir, err := gate.TempDir("pawl-doctor-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, gate.Discard(dir)) }()
	a := e.authority(s)
	if a.Workspace, err = Workspace(dir); err != nil {
		return nil, err
	}
	a.Run = event.RunID(dir)
	g, err := gate.New(a, e.redactor(s))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	return g.Probe(ctx)
}

// Models returns those that runs under these settings would use.
func (e *Engine) Models(s config.Settings) (names []string, err error) {
	usual := s.Model
	if usual == "" {
		usual, err = e.defaultModel(s)
	}
	names = slices.Compact(slices.Sorted(slices.Values(append(slices.Collect(maps.Values(s.Roles)), usual))))
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), err
}

// Greet has a model answer one short request, with no retry.
func (e *Engine) Greet(ctx context.Context, s config.Settings, name string) (model.Turn, error) {
	endpoint, err := e.Catalog(s).Resolve(name)
	if err != nil {
		return model.Turn{}, err
	}
	conversation := model.NewConversation(endpoint, gate.Client(), model.Opening{System: "This is a test of the connection."})
	conversation.Say("Reply with the word ok.")
	return conversation.Next(ctx, model.Watch{Stall: s.Limits.Stall, Retry: func(r model.Retry) error { return errors.New(r.Cause) }})
}

// Discover returns the checks that a workspace seems to have.
func Discover(dir string) ([]runner.Found, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return runner.Discover(root.FS()), nil
}
