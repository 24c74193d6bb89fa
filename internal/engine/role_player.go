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
	"pawl/internal/userhook"
	"pawl/internal/worker"
)

// outside returns the outside agent that a player's name means, if it is one.
func (e *Engine) outside(s config.Settings, name string) (config.Outside, bool) {
	return s.Outside(name, e.Places, gate.Getenv(e.Environ))
}

// defaultModel names the player of a role for which the user named none. An
// outside agent spends the user's subscription, so it is offered and not chosen.
func (e *Engine) defaultModel(s config.Settings) (string, error) {
	name, err := e.Catalog(s).Default()
	if err == nil {
		return name, nil
	}
	var found []config.Outside
	for _, name := range config.KnownOutside() {
		if a, _ := e.outside(s, name); gate.Installed(e.Environ, a.Argv[0]) {
			found = append(found, a)
		}
	}
	switch len(found) {
	case 0:
		return "", err
	case 1:
		return "", event.Usagef("%v. Or use %s, which is installed and needs no key: --model %s", err, found[0].Title, found[0].Name)
	default:
		return "", event.Usagef("%v. Or use %s and %s, which are installed and need no key: --model %s --role reviewer=%s",
			err, found[0].Title, found[1].Title, found[0].Name, found[1].Name)
	}
}

// vetPlayers refuses a player that could never be called, or held to the budget. A
// missing key, program or login is left for the run to be blocked by.
func (e *Engine) vetPlayers(terms delivery.Terms, s config.Settings) error {
	for _, name := range slices.Compact(slices.Sorted(maps.Values(terms.Models))) {
		if a, ok := e.outside(s, name); ok {
			switch {
			case terms.Limits.MaxCost > 0:
				return event.Usagef("pawl cannot see what %s spends, so it cannot be held to a cost; bound it with --max-steps instead", a.Title)
			case a.Model != "" && a.ModelFlag == "":
				return event.Usagef("%s has no way to choose a model; write %[1]s alone, or set model_flag in [outside.%[1]s]", a.Name)
			}
			continue
		}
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
		if a, ok := r.engine.outside(r.settings, r.Models[role]); ok {
			err = worker.Ready(a, r.engine.Environ, r.gate.Secrets)
		} else {
			r.endpoints[role], err = r.engine.Catalog(r.settings).Resolve(r.Models[role])
		}
		if err != nil {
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
	if err == nil {
		err = userhook.VetServed(s.settings.Hooks, servers.Listed(), func(line string) { s.tell(notice("hook", "%s", line)) })
	}
	if err != nil {
		return "", err
	}
	tools = append(s.tools(), tools...)
	for i, t := range tools {
		tools[i] = hooks.Wrap(t)
	}
	assignment := agent.Assignment{
		Thread: s.thread, Secrets: s.gate.Secrets, Limits: s.Limits, Purse: &s.purse, Model: s.Models[s.role],
		Converse: func(o model.Opening) agent.Conversation {
			return model.NewConversation(s.endpoints[s.role], s.client, o)
		},
		System: s.system(), Task: s.opening, Tools: tools, Submits: s.role != policy.Agent,
		Recovered: tool.Tell(s.workspace.Recovered()), Mail: s.signals,
	}
	if a, ok := s.engine.outside(s.settings, assignment.Model); ok {
		w := &worker.Worker{Agent: a, Gate: s.workspace.Gate(), Thread: s.aside("outside/" + event.Sender(a.Name)), Dir: s.desk.Dir()}
		defer func() { err = errors.Join(err, w.Close()) }()
		assignment.Converse = func(o model.Opening) agent.Conversation { return w.Converse(o) }
	}
	player, err := agent.Resume(assignment)
	if err != nil {
		return "", err
	}
	s.kit.Room = player.Room
	return player.Play(ctx)
}

// system returns the role's standing instructions.
func (s *stage) system() string {
	if s.Mode == delivery.Design {
		return agent.DesignSystem(s.role)
	}
	return agent.System(s.role)
}
