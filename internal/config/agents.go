package config

import (
	"maps"
	"slices"
	"strings"

	"pawl/internal/policy"
	"pawl/internal/tomlfile"
)

// An Agent is one that has a name and a mailbox.
type Agent struct {
	Model        string // empty for the usual one
	Workspace    string
	Instructions string
	// Request is what it needs. It starts only once a human has approved that.
	Request policy.Grants
}

type agentTable struct {
	Model        string   `toml:"model"`
	Workspace    string   `toml:"workspace"`
	Instructions string   `toml:"instructions"`
	Request      []string `toml:"request"`
}

func (l *layer) agents(tables map[string]agentTable) {
	l.settings.Agents = map[string]Agent{}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		at, t := tomlfile.Key("agents").Field(name), tables[name]
		l.agentName(at, name)
		if l.sets(at.Field("model"), t.Model) {
			l.player(at.Field("model"), t.Model)
		}
		if !l.sets(at.Field("workspace"), t.Workspace) {
			l.Addf(at, "needs a workspace")
			continue
		}
		l.sets(at.Field("instructions"), t.Instructions)
		l.settings.Agents[name] = Agent{
			Model: t.Model, Workspace: l.path(at.Field("workspace"), t.Workspace),
			Instructions: t.Instructions, Request: l.grants(at.Field("request"), t.Request, ""),
		}
	}
}

func (l *layer) agentName(at tomlfile.Key, name string) {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	if name == "" || len(name) > 40 || !strings.Contains(letters, name[:1]) || strings.Trim(name, letters+"0123456789-_") != "" {
		l.Addf(at, "an agent's name is up to 40 lower-case letters, digits, '-' and '_', starting with a letter")
	}
}
