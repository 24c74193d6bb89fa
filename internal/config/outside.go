package config

import (
	"cmp"
	"embed"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"pawl/internal/policy"
	"pawl/internal/secret"
	"pawl/internal/tomlfile"
)

//go:embed outside
var known embed.FS

// An Outside is an agent program that can play a role. In Argv and Env, {home}
// stands for its private home, and {bridge} for a bash script that is pawl's MCP
// server.
type Outside struct {
	Name, Title string
	// ACP means that it speaks the Agent Client Protocol. Otherwise it reads a
	// prompt on stdin, and ends when it is done.
	ACP       bool
	Argv, Env []string
	ModelFlag string // the option that chooses a model, if it has one
	Model     string // empty for its own choice
	Grants    policy.Grants

	Keys     []string // variables, any of which logs it in
	Login    []Copy   // any of which logs it in; what it changes in them is kept
	Settings []Copy
	KeyField string // where any of Settings may hold a key
	SignIn   string // the command by which the user logs in
	// Arranged means that the user has set it up, so it may need no login.
	Arranged bool

	// Answer and Failure are GJSON paths into each line of its output. Without
	// an Answer, all that it prints is one.
	Answer, Failure string
}

// A Copy is a file of the user's that an outside agent finds in its own home.
type Copy struct {
	From string // absolute
	To   string // from the home folder
}

// A knownTable is an embedded agent.
type knownTable struct {
	outsideTable
	// Moved says where a file is if a variable is set, as $VARIABLE/PATH.
	Moved map[string]string `toml:"moved"`
}

// outsideTable is [outside.NAME].
type outsideTable struct {
	Title     string   `toml:"title"`
	Protocol  string   `toml:"protocol"`
	Command   []string `toml:"command"`
	Args      []string `toml:"args"`
	ModelFlag string   `toml:"model_flag"`
	Env       []string `toml:"env"`
	Allow     []string `toml:"allow"`
	Keys      []string `toml:"keys"`
	Login     []string `toml:"login"`
	Settings  []string `toml:"settings"`
	KeyField  string   `toml:"key_field"`
	SignIn    string   `toml:"sign_in"`
	Answer    string   `toml:"answer"`
	Failure   string   `toml:"failure"`
}

// KnownOutside names the outside agents that need no settings.
func KnownOutside() (names []string) {
	files, _ := known.ReadDir("outside") // It is embedded.
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".toml"))
	}
	return names
}

func builtIn(name string) (t knownTable, found bool) {
	text, err := known.ReadFile("outside/" + name + ".toml")
	if err != nil {
		return t, false
	}
	if _, err := tomlfile.Decode(name, text, &t, nil); err != nil {
		panic(err) // A test reads each.
	}
	t.Protocol = "prompt"
	return t, true
}

// Outside returns the outside agent that a player's name means: NAME, or
// NAME/MODEL unless the user has a provider of that name.
func (s Settings) Outside(player string, p Places, getenv func(string) string) (Outside, bool) {
	name, model, slashed := strings.Cut(player, "/")
	base, isKnown := builtIn(name)
	own, arranged := s.outside[name]
	if _, shadowed := s.Providers[name]; !isKnown && !arranged || slashed && shadowed {
		return Outside{}, false
	}
	if len(own.Command) == 0 {
		own.Command = base.Command
	}
	copies := func(paths ...[]string) (files []Copy) {
		for _, path := range slices.Concat(paths...) {
			to := filepath.Clean(strings.TrimPrefix(path, "~/"))
			from := filepath.Join(p.Home, to)
			variable, rest, _ := strings.Cut(strings.TrimPrefix(base.Moved[path], "$"), "/")
			if variable != "" && filepath.IsAbs(getenv(variable)) {
				from = filepath.Join(getenv(variable), rest)
			}
			files = append(files, Copy{from, to})
		}
		return files
	}
	o := Outside{
		Name: name, Title: cmp.Or(own.Title, base.Title, name), ACP: cmp.Or(own.Protocol, base.Protocol, "acp") == "acp",
		Argv: slices.Concat(own.Command, base.Args, own.Args), Env: slices.Concat(base.Env, own.Env),
		ModelFlag: cmp.Or(own.ModelFlag, base.ModelFlag), Model: model,
		Keys: slices.Concat(base.Keys, own.Keys), Login: copies(base.Login, own.Login), Settings: copies(base.Settings, own.Settings),
		KeyField: cmp.Or(own.KeyField, base.KeyField), SignIn: cmp.Or(own.SignIn, base.SignIn), Arranged: arranged,
		Answer: cmp.Or(own.Answer, base.Answer), Failure: cmp.Or(own.Failure, base.Failure),
	}
	for _, word := range slices.Concat(base.Allow, own.Allow) {
		grant, _ := policy.ParseGrant(word, "", p.Home) // Loading has checked it.
		o.Grants = append(o.Grants, grant)
	}
	return o, true
}

func (l *layer) outside(tables map[string]outsideTable) {
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		at, t := tomlfile.Key("outside").Field(name), tables[name]
		l.agentName(at, name)
		if l.sets(at.Field("protocol"), t.Protocol) {
			l.Check(at.Field("protocol"), tomlfile.OneOf(t.Protocol, "acp", "prompt"))
		}
		if l.sets(at.Field("command"), strings.Join(t.Command, " ")); len(t.Command) == 0 && !slices.Contains(KnownOutside(), name) {
			l.Addf(at, `needs a command, such as ["gemini", "--acp"]`)
		}
		l.grants(at.Field("allow"), t.Allow, "")
		for i, entry := range t.Env {
			if variable, _, assigns := strings.Cut(entry, "="); !assigns || !policy.IsEnvName(variable) {
				l.Addf(at.Field("env").Index(i), "must be NAME=VALUE")
			}
		}
		for i, key := range t.Keys {
			if !policy.IsEnvName(key) {
				l.Addf(at.Field("keys").Index(i), "must be the name of the variable that holds the key, not the key itself")
			}
		}
		for _, path := range l.inHome(at.Field("settings"), t.Settings) {
			// Builds may need such a file, so it is hidden only for a key's sake, or if that cannot be told.
			if content, err := tomlfile.ReadOptional(path); err != nil || t.KeyField != "" || secret.Holds(content) {
				l.settings.Masks = append(l.settings.Masks, path)
			}
		}
		l.settings.Masks = append(l.settings.Masks, l.inHome(at.Field("login"), t.Login)...)
	}
	l.settings.outside = tables
}

// inHome returns the paths of files that have to lie beneath the home folder.
func (l *layer) inHome(list tomlfile.Key, files []string) (paths []string) {
	for i, file := range bounded(l, list, files) {
		if rest, ok := strings.CutPrefix(file, "~/"); !ok || !filepath.IsLocal(rest) {
			l.Addf(list.Index(i), "must be a file beneath your home folder, starting with ~/")
		}
		paths = append(paths, l.path(list.Index(i), file))
		l.adds(list, list.Index(i), paths[i])
	}
	return paths
}

// player checks the name of what plays a role.
func (l *layer) player(key tomlfile.Key, name string) {
	if _, arranged := l.settings.outside[name]; arranged || slices.Contains(KnownOutside(), name) {
		return
	}
	if err := validateModelName(name); err != nil {
		l.Addf(key, "%v, nor an outside agent, such as claude", err)
	}
}
