package engine

import (
	"context"
	"errors"
	"maps"
	"slices"

	"pawl/internal/agent"
	"pawl/internal/config"
	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/model"
	"pawl/internal/policy"
	"pawl/internal/tool"
)

// defaultModel names the player of a role for which the user named none.
func (e *Engine) defaultModel(s config.Settings) (string, error) { return e.Catalog(s).Default() }

// vet refuses a model that could never be called, or held to the budget. A
// missing key is left for the run to be blocked by.
func (e *Engine) vet(terms delivery.Terms, s config.Settings) error {
	for _, name := range slices.Compact(slices.Sorted(maps.Values(terms.Models))) {
		switch endpoint, err := e.Catalog(s).Resolve(name); {
		case errors.As(err, new(*event.BlockedError)):
		case err != nil:
			return err
		case terms.Limits.MaxCost > 0 && endpoint.Facts.Price == nil:
			return event.Usagef("%s has no known price, so it cannot be held to a cost; give one as [models.%[1]q.price] in config.toml", name)
		}
	}
	return nil
}

// cast finds the player of every role, before any of them starts.
func (r *Run) cast() (err error) {
	r.client, r.endpoints = gate.Client(), map[policy.Role]model.Endpoint{}
	for _, role := range r.Roles() {
		if r.endpoints[role], err = r.engine.Catalog(r.settings).Resolve(r.Models[role]); err != nil {
			return err
		}
	}
	return nil
}

// converse has the role's player work to its end, and returns its last words.
func (s *stage) converse(ctx context.Context) (_ string, err error) {
	servers, hooks := s.servers(), s.hooks()
	defer func() { err = errors.Join(err, servers.Close(), hooks.Close()) }()
	tools, err := s.served(ctx, servers)
	if err != nil {
		return "", err
	}
	tools = append(s.tools(), tools...)
	for i, t := range tools {
		tools[i] = hooks.Wrap(t)
	}
	player, err := agent.Resume(agent.Assignment{
		Thread: s.thread, Endpoint: s.endpoints[s.role], Client: s.client, Secrets: s.gate.Secrets, Limits: s.Limits, Purse: &s.purse,
		System: s.system(), Task: s.opening, Tools: tools, Submits: s.role != policy.Agent,
		Recovered: tool.Tell(s.workspace.Recovered()), Mail: s.signals,
	})
	if err != nil {
		return "", err
	}
	s.kit.Room = player.Room
	return player.Play(ctx)
}
