package config

import (
	"cmp"
	"strings"
	"time"

	"pawl/internal/brief"
	"pawl/internal/policy"
	"pawl/internal/tomlfile"
)

// A Moment is when a hook runs.
type Moment string

// The moments.
const (
	BeforeTool Moment = "before_tool"
	AfterTool  Moment = "after_tool"
	RunEnd     Moment = "run_end"
)

const hookTimeout = 10 * time.Second

// A Hook is a bash command of the user's that runs at one moment of every run.
type Hook struct {
	On      Moment
	Run     string
	Tools   []string // empty for all
	Timeout time.Duration
	Grants  policy.Grants
	Source  string // FILE:LINE
}

type hookTable struct {
	On      string   `toml:"on"`
	Run     string   `toml:"run"`
	Tools   []string `toml:"tools"`
	Timeout duration `toml:"timeout"`
	Allow   []string `toml:"allow"`
}

func (l *layer) hooks(tables []hookTable) {
	for i, t := range bounded(l, "hooks", tables) {
		at, on := tomlfile.Key("hooks").Index(i), Moment(t.On)
		l.Check(at.Field("on"), tomlfile.OneOf(on, BeforeTool, AfterTool, RunEnd))
		l.Check(at.Field("run"), brief.ValidateCommand(strings.TrimSpace(t.Run)))
		if on == RunEnd && len(t.Tools) > 0 {
			l.Addf(at.Field("tools"), "a run's end is no tool call; remove this")
		}
		if on == AfterTool && len(t.Allow) > 0 {
			l.Addf(at.Field("allow"), "an after_tool hook runs in the role's own cage, with the run's grants; remove this")
		}
		l.adds("hooks", at.Field("run"), t.On+": "+t.Run)
		l.settings.Hooks = append(l.settings.Hooks, Hook{
			On: on, Run: t.Run, Tools: t.Tools, Timeout: cmp.Or(time.Duration(t.Timeout), hookTimeout),
			Grants: l.grants(at.Field("allow"), t.Allow, ""), Source: l.file.Where(at.Field("run")),
		})
	}
}
