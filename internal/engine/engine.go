// Package engine drives runs. It asks the protocol for the next step, performs
// that through the gate, records what came of it, and reads the journal again.
// It decides nothing about a run itself.
//
// An [Order] becomes a [Run] in begin.go, and run.go has the loop. The step files
// perform its actions. One of those is to play a role: the role files set that
// up, the opening files write its first message, and the tool files hold the tools
// that know of the run. The other files are what a user does with runs.
package engine

import (
	"os"
	"path/filepath"

	"pawl/internal/config"
	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/grant"
	"pawl/internal/journal"
	"pawl/internal/ladder"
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
	return &Engine{Journal: j, Places: places, Environ: environ, grants: grant.Open(j), asks: ladder.Open(j)}, nil
}

// Close closes the journal. Close every run first.
func (e *Engine) Close() error { return e.Journal.Close() }

// Asks returns the ladder of questions for a human.
func (e *Engine) Asks() *ladder.Ladder { return e.asks }

// Grants returns the ledger of authority.
func (e *Engine) Grants() *grant.Ledger { return e.grants }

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
