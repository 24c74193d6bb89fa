// Package config reads the user's config.toml and a workspace's pawl.toml, and
// writes nothing. A file that is present and wrong is an error, never a reason
// to use defaults. pawl.toml is untrusted: it can ask for authority, but cannot
// grant any, name an endpoint or raise a cap.
package config

import (
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/policy"
	"pawl/internal/tomlfile"
)

// Settings are the defaults, with the user's file and then the project's laid
// over them.
type Settings struct {
	// Model is PROVIDER/ID or an outside agent, or empty to let the keys in the environment choose.
	Model string
	// Roles holds the models of the roles that do not use Model.
	Roles  map[policy.Role]string
	Limits policy.Limits
	// Checks are required commands, the user's before the project's.
	Checks []string
	// Requests are what the project asks for. They grant nothing.
	Requests policy.Grants

	// Only the user's file sets the rest.
	Allow     policy.Grants
	Providers map[string]Provider
	Models    map[string]Model // by PROVIDER/ID
	RunsDir   string
	// Cage is "namespaces", "landlock", or empty for the best that works.
	Cage string
	// Masks are absolute paths to hide, beside those that always are.
	Masks  []string
	Agents map[string]Agent
	Hooks  []Hook

	outside map[string]outsideTable
	origins map[tomlfile.Key][]Origin
}

// An Origin is one effective setting, or one entry of a list, and where it is
// from. Value may be the project's text, and is not yet safe for a terminal.
type Origin struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Source string `json:"source"` // FILE:LINE, or "default"
}

// ProjectFile is the name of a workspace's settings.
const ProjectFile = "pawl.toml"

// User returns the settings that hold in any workspace.
func User(p Places) (Settings, error) {
	s := defaults(p)
	path := filepath.Join(p.Config, "config.toml")
	text, err := tomlfile.ReadOptional(path)
	if err == nil {
		err = s.lay(path, text, &userFile{Limits: bind(&s.Limits)}, p.Home)
	}
	if err != nil {
		return Settings{}, err
	}
	return s, nil
}

// Load returns the settings for workspace, an absolute path. Either file may be
// absent. An error is an *event.UsageError that names the file and the line.
func Load(p Places, workspace string) (Settings, error) {
	text, err := tomlfile.ReadOptional(filepath.Join(workspace, ProjectFile))
	if err != nil {
		return Settings{}, err
	}
	return With(p, workspace, text)
}

// With is Load for a workspace whose ProjectFile holds text.
func With(p Places, workspace string, text []byte) (Settings, error) {
	s, err := User(p)
	if err != nil {
		return s, err
	}
	caps := s.Limits
	project := projectFile{Limits: bind(&s.Limits), caps: bind(&caps), workspace: workspace}
	if err := s.lay(filepath.Join(workspace, ProjectFile), text, &project, p.Home); err != nil {
		return Settings{}, err
	}
	return s, nil
}

func defaults(p Places) Settings {
	s := Settings{
		Roles:   map[policy.Role]string{},
		Limits:  policy.DefaultLimits(),
		RunsDir: filepath.Join(p.State, "runs"),
		origins: map[tomlfile.Key][]Origin{},
	}
	note := func(key tomlfile.Key, value string) { s.origins[key] = []Origin{{string(key), value, "default"}} }
	note("model", "auto")
	note("cage", "auto")
	note("runs_dir", s.RunsDir)
	for _, limit := range bind(&s.Limits).list() {
		note(limit.key, limit.String())
	}
	return s
}

// Origins lists what Load made effective, in the order of the keys.
func (s Settings) Origins() []Origin {
	var all []Origin
	for _, origins := range s.origins {
		all = append(all, origins...)
	}
	slices.SortStableFunc(all, func(a, b Origin) int { return strings.Compare(a.Key, b.Key) })
	return all
}
