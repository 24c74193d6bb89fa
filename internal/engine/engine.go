// Package engine drives runs. It asks the protocol for the next step, performs
// that through the gate, records what came of it, and reads the journal again.
// It decides nothing about a run itself.
package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/grant"
	"pawl/internal/journal"
	"pawl/internal/ladder"
	"pawl/internal/model"
	"pawl/internal/rundir"
	"pawl/internal/secret"
	"pawl/internal/text"
	"pawl/internal/tomlfile"
)

// An Engine is one user's pawl: their journal, places and environment.
type Engine struct {
	Journal *journal.Journal
	Places  config.Places
	Environ []string

	grants *grant.Ledger
	asks   *ladder.Ladder
}

// Open opens the journal that environ points to.
func Open(environ []string) (*Engine, error) {
	places, err := config.Locate(gate.Getenv(environ))
	if err != nil {
		return nil, err
	}
	j, err := journal.Open(places.State)
	if err != nil {
		return nil, err
	}
	return &Engine{j, places, environ, grant.Open(j), ladder.Open(j)}, nil
}

// Close closes the journal. Close every run first.
func (e *Engine) Close() error { return e.Journal.Close() }

// Workspace returns the canonical path of the folder dir.
func Workspace(dir string) (string, error) {
	path, err := filepath.Abs(dir)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", event.Usagef("the workspace cannot be opened: %v", err)
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", event.Usagef("the workspace %s is no folder", path)
	}
	return path, nil
}

// Latest reads the newest run of a workspace, or else of the nearest folder above
// that has had one. If suits is not nil, it passes over the runs that do not.
func (e *Engine) Latest(workspace string, suits func(*rundir.Record) bool) (*rundir.Record, error) {
	runs, err := e.Journal.Runs()
	if err != nil {
		return nil, err
	}
	for dir, last := workspace, ""; dir != last; dir, last = filepath.Dir(dir), dir {
		for _, run := range runs {
			if run.Workspace != dir {
				continue
			}
			if record, err := rundir.Load(e.Journal, run); err != nil || suits == nil || suits(record) {
				return record, err
			}
		}
	}
	return nil, event.Usagef("%s has no such run; pawl ls --all lists those of every workspace", workspace)
}

// Find reads the run whose ID is name, or the only one that starts with it.
func (e *Engine) Find(name string) (*rundir.Record, error) {
	runs, err := e.Journal.Runs()
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(runs, func(r journal.Run) bool { return string(r.ID) == name }); i >= 0 {
		return rundir.Load(e.Journal, runs[i])
	}
	switch runs = slices.DeleteFunc(runs, func(r journal.Run) bool { return !strings.HasPrefix(string(r.ID), name) }); len(runs) {
	case 0:
		return nil, event.Usagef("there is no run %q; pawl ls --all lists them", name)
	case 1:
		return rundir.Load(e.Journal, runs[0])
	default:
		return nil, event.Usagef("%q starts the IDs of %s, such as %s and %s; give more of one", name, text.Count(len(runs), "run"), runs[0].ID, runs[1].ID)
	}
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

// claim takes over a run that no process holds.
func (e *Engine) claim(record *rundir.Record) (*journal.Claim, error) {
	claim, err := e.Journal.Claim(record.Run)
	if errors.Is(err, journal.ErrClaimed) {
		return nil, &event.BlockedError{Missing: fmt.Sprintf("%s is still running", record.ID), Remedy: "follow it with pawl log -f, or end it with pawl cancel"}
	}
	if err != nil {
		return nil, err
	}
	if err := record.Refresh(); err != nil { // It may have moved before the claim.
		claim.Release()
		return nil, err
	}
	return claim, nil
}

// leaseHeld turns another run's lease into advice.
func leaseHeld(err error) error {
	if held, ok := errors.AsType[*journal.HeldError](err); ok {
		return &event.BlockedError{Missing: fmt.Sprintf("%s is at work in %s", held.Holder, held.Path), Remedy: "wait for it, cancel it, or use --worktree"}
	}
	return err
}
