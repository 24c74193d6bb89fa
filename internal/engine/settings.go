package engine

import (
	"os"
	"path/filepath"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/model"
	"pawl/internal/policy"
	"pawl/internal/secret"
	"pawl/internal/tomlfile"
)

// Settings returns the settings of a workspace, if roles may be let loose in it.
func (e *Engine) Settings(workspace string) (config.Settings, error) {
	for _, dir := range []string{e.Places.Home, e.Places.Config} {
		if target, err := filepath.EvalSymlinks(dir); policy.Within(dir, workspace) || err == nil && policy.Within(target, workspace) {
			return config.Settings{}, event.Usagef("the workspace %s holds %s, which no role may write; go to a project's folder, or name one with -C", workspace, dir)
		}
	}
	return config.Load(e.Places, workspace)
}

// Catalog returns the models that the user's settings and keys make available.
func (e *Engine) Catalog(s config.Settings) model.Catalog {
	c := model.Catalog{Providers: map[string]model.Provider{}, Models: map[string]model.Facts{}, Getenv: gate.Getenv(e.Environ)}
	for name, p := range s.Providers {
		c.Providers[name] = model.Provider{Wire: model.Wire(p.Wire), BaseURL: p.BaseURL, KeyEnv: p.KeyEnv}
	}
	for name, m := range s.Models {
		facts := model.Facts{Window: m.Window, MaxOutput: m.MaxOutput, Effort: m.Effort, TextOnly: m.TextOnly}
		if p := m.Price; p != nil {
			facts.Price = &model.Price{Input: p.Input, Output: p.Output, CacheRead: p.CacheRead, CacheWrite: p.CacheWrite}
		}
		c.Models[name] = facts
	}
	return c
}

// authority returns what every cage under these settings has in common.
func (e *Engine) authority(s config.Settings) gate.Authority {
	return gate.Authority{Places: e.Places, Environ: e.Environ, Limits: s.Limits, Masks: s.Masks, Backend: s.Cage}
}

// Secrets returns a redactor of the secrets in the user's environment, and in the
// .env files at the top of some workspaces.
func (e *Engine) Secrets(workspaces ...string) (*secret.Redactor, error) {
	settings, err := config.User(e.Places)
	return e.redactor(settings, workspaces...), err
}

func (e *Engine) redactor(s config.Settings, workspaces ...string) *secret.Redactor {
	secrets := secret.NewRedactor(append(secret.FromEnviron(e.Environ), e.Catalog(s).Keys()...)...)
	for _, dir := range workspaces {
		entries, _ := os.ReadDir(dir) // It may be gone, or on another machine.
		for _, entry := range entries {
			if secret.IsEnvFile(entry.Name()) {
				content, _ := tomlfile.ReadOptional(filepath.Join(dir, entry.Name())) // What cannot be read cannot be learnt.
				secrets.Add(secret.FromFile(content)...)
			}
		}
	}
	return secrets
}
