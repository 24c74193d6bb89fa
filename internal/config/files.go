package config

import (
	"maps"
	"slices"
	"strings"

	"pawl/internal/brief"
	"pawl/internal/policy"
	"pawl/internal/tomlfile"
)

// bothFiles holds the sections that the user and the project may both write.
type bothFiles struct {
	Model  string            `toml:"model"`
	Roles  map[string]string `toml:"roles"`
	Checks []check           `toml:"checks"`
}

type check struct {
	Run string `toml:"run"`
}

func (f bothFiles) apply(l *layer) {
	if l.sets("model", f.Model) {
		l.player("model", f.Model)
		l.settings.Model = f.Model
	}
	for _, name := range slices.Sorted(maps.Keys(f.Roles)) {
		key := tomlfile.Key("roles").Field(name)
		role, err := policy.ParseRole(name)
		l.Check(key, err)
		l.player(key, f.Roles[name])
		l.sets(key, f.Roles[name])
		l.settings.Roles[role] = f.Roles[name]
	}
	for i, c := range bounded(l, "checks", f.Checks) {
		key, command := tomlfile.Key("checks").Index(i).Field("run"), strings.TrimSpace(c.Run)
		l.Check(key, brief.ValidateCommand(command))
		if !slices.Contains(l.settings.Checks, command) {
			l.adds("checks", key, command)
			l.settings.Checks = append(l.settings.Checks, command)
		}
	}
}

// userFile is config.toml.
type userFile struct {
	bothFiles
	Limits    limits                  `toml:"limits"`
	Allow     []string                `toml:"allow"`
	Providers map[string]Provider     `toml:"providers"`
	Models    map[string]Model        `toml:"models"`
	RunsDir   string                  `toml:"runs_dir"`
	Cage      string                  `toml:"cage"`
	Masks     []string                `toml:"masks"`
	Agents    map[string]agentTable   `toml:"agents"`
	Outside   map[string]outsideTable `toml:"outside"`
	Hooks     []hookTable             `toml:"hooks"`
}

func (*userFile) refusals() tomlfile.Refusals {
	return tomlfile.Refusals{"request": "only a project's pawl.toml has to ask; here, write allow"}
}

func (f *userFile) apply(l *layer) {
	l.outside(f.Outside)
	f.bothFiles.apply(l)
	l.limits(f.Limits)
	l.providers(f.Providers)
	l.models(f.Models)
	l.agents(f.Agents)
	l.hooks(f.Hooks)

	// These hold in every workspace, so a relative path has nothing to be relative to.
	s := l.settings
	s.Allow = l.grants("allow", f.Allow, "")
	if l.file.Has("runs_dir") {
		s.RunsDir = l.path("runs_dir", f.RunsDir)
		l.sets("runs_dir", s.RunsDir)
	}
	for i, mask := range bounded(l, "masks", f.Masks) {
		key := tomlfile.Key("masks").Index(i)
		path := l.path(key, mask)
		s.Masks = append(s.Masks, path)
		l.adds("masks", key, path)
	}
	if f.Cage != "" && l.sets("cage", f.Cage) && f.Cage != "auto" {
		l.Check("cage", tomlfile.OneOf(f.Cage, "auto", "namespaces", "landlock"))
		s.Cage = f.Cage
	}
}

// projectFile is pawl.toml. It has no field for what a project may not set, so
// a section that is added to userFile is refused here by default.
type projectFile struct {
	bothFiles
	Limits  limits   `toml:"limits"`
	Request []string `toml:"request"`

	caps      limits // the user's
	workspace string
}

func (*projectFile) refusals() tomlfile.Refusals {
	const moveIt = "; that belongs in your own config.toml"
	return tomlfile.Refusals{
		"allow":     "a project cannot grant anything; it can ask, with request = [...]",
		"providers": "a project cannot name an endpoint" + moveIt,
		"models":    "a project cannot set a model's window or price" + moveIt,
		"runs_dir":  "a project cannot choose where pawl writes" + moveIt,
		"cage":      "a project cannot choose its cage" + moveIt,
		"agents":    "a project cannot set up an agent" + moveIt,
		"outside":   "a project cannot set up an outside agent" + moveIt,
		"hooks":     "a project cannot set hooks" + moveIt,
		"masks":     "a project cannot choose what is hidden" + moveIt,
	}
}

func (f *projectFile) apply(l *layer) {
	f.bothFiles.apply(l)
	l.limits(f.Limits)
	l.capped(f.Limits, f.caps)
	l.settings.Requests = l.grants("request", f.Request, f.workspace)
}
