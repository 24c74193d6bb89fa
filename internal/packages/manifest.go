package packages

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"pawl/internal/event"
	"pawl/internal/gate"
	"pawl/internal/policy"
	"pawl/internal/tomlfile"
	"pawl/internal/tree"
)

const (
	manifestName   = "package.toml"
	defaultTimeout = 5 * time.Minute
	maxTimeout     = 24 * time.Hour
	maxRequests    = 100
)

// A manifest is a package.toml as it is written.
type manifest struct {
	Run     string `toml:"run"`
	Stage   string `toml:"stage"`
	Timeout string `toml:"timeout"`
	Request struct {
		Subscribe []string `toml:"subscribe"`
		Publish   []string `toml:"publish"`
		Write     []string `toml:"write"`
		Read      []string `toml:"read"`
		Net       []string `toml:"net"`
		Port      []string `toml:"port"`
		Env       []string `toml:"env"`
	} `toml:"request"`
}

// A pack is a package as it lies on disk now.
type pack struct {
	name, dir  string
	pin        tree.Hash
	run, stage string // relative to dir; one may be empty
	timeout    time.Duration
	needs      policy.Grants
}

// load reads a package. An error is an *event.UsageError that names its file.
func (s *Shelf) load(name string) (p pack, err error) {
	p = pack{name: name, dir: filepath.Join(s.dir(), name)}
	broken := func(err error) (pack, error) {
		return pack{}, &event.UsageError{File: filepath.Join(s.dir(), name), Cause: err.Error()}
	}
	if !isName(name) {
		return broken(errors.New("a package's name is up to 64 letters, digits, - and _; rename the folder"))
	}
	if p.dir, err = filepath.EvalSymlinks(p.dir); err != nil {
		return broken(err)
	}
	root, err := os.OpenRoot(p.dir)
	if err != nil {
		return broken(err)
	}
	defer root.Close()
	var source []byte
	if p.pin, source, err = pin(root.FS()); err != nil {
		return broken(err)
	}
	err = p.read(filepath.Join(s.dir(), name, manifestName), source, root.FS(), s.authority)
	return p, err
}

// read fills p in from the source of its manifest.
func (p *pack) read(path string, source []byte, folder fs.FS, a gate.Authority) error {
	var m manifest
	file, err := tomlfile.Decode(path, source, &m, nil)
	if err != nil {
		return err
	}
	var problems tomlfile.Problems
	p.programs(m, folder, &problems)
	p.requests(m, a, &problems)
	return file.Blame(problems)
}

func isName(name string) bool {
	return len(name) <= 64 && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

func (p *pack) programs(m manifest, folder fs.FS, problems *tomlfile.Problems) {
	for key, name := range map[tomlfile.Key]string{"run": m.Run, "stage": m.Stage} {
		switch info, err := fs.Stat(folder, path.Clean(name)); {
		case name == "":
		case err != nil || !info.Mode().IsRegular():
			problems.Addf(key, "%.70q is no file in the package's folder", name)
		case info.Mode()&0o100 == 0:
			problems.Addf(key, "%s is not executable; run chmod +x on it", name)
		}
	}
	switch subscribes := len(m.Request.Subscribe) > 0; {
	case m.Run == "" && (subscribes || m.Stage == ""):
		problems.Addf("run", "name the program that handles the mail")
	case m.Run != "" && !subscribes:
		problems.Addf("request.subscribe", `say what the handler gets, such as ["in/package/%s/#"]`, p.name)
	}
	timeout, err := time.ParseDuration(cmp.Or(m.Timeout, defaultTimeout.String()))
	if err != nil || timeout <= 0 || timeout > maxTimeout {
		problems.Addf("timeout", `must be a time like "90s" or "15m", above zero and at most 24h`)
	}
	if p.run, p.stage, p.timeout = m.Run, m.Stage, timeout; m.Stage != "" {
		p.needs = append(p.needs, policy.Grant{Kind: policy.Stage})
	}
}

func (p *pack) requests(m manifest, a gate.Authority, problems *tomlfile.Problems) {
	add := func(kind policy.GrantKind, values []string) {
		list := tomlfile.Key("request").Field(string(kind))
		if len(values) > maxRequests {
			problems.Addf(list, "has more than %d entries", maxRequests)
			return
		}
		for i, value := range values {
			if rest, ok := strings.CutPrefix(value, "$XDG_RUNTIME_DIR/"); ok {
				value = filepath.Join(cmp.Or(gate.Getenv(a.Environ)("XDG_RUNTIME_DIR"), fmt.Sprint("/run/user/", os.Getuid())), rest)
			}
			g, err := policy.ParseGrant(string(kind)+"="+value, "", a.Places.Home)
			if plane := event.Topic(value).Plane(); err == nil && kind == policy.Subscribe && (plane == event.Obs || plane == event.Facts) {
				err = fmt.Errorf("%s/ never triggers work; subscribe to in/ or signal/", plane)
			}
			if err = cmp.Or(err, tomlfile.Unpadded(value)); err != nil {
				problems.Addf(list.Index(i), "%v", err)
			}
			p.needs = append(p.needs, g)
		}
	}
	add(policy.Subscribe, m.Request.Subscribe)
	add(policy.Publish, m.Request.Publish)
	add(policy.Write, m.Request.Write)
	add(policy.Read, m.Request.Read)
	add(policy.Net, m.Request.Net)
	add(policy.Port, m.Request.Port)
	add(policy.Env, m.Request.Env)
}
