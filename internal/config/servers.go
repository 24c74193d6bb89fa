package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pawl/internal/event"
	"pawl/internal/policy"
	"pawl/internal/tomlfile"
)

// ServersFile is the name of a workspace's list of MCP servers.
const ServersFile = ".mcp.json"

const (
	maxServers   = 32
	startTimeout = 30 * time.Second
)

// A Server is an MCP server. It has Argv or a URL, with variables filled in, so
// any of its fields but Name, Written and Needs may hold a secret.
type Server struct {
	Name    string
	Project bool // the workspace names it, not the user

	Argv    []string
	Env     []string
	URL     *url.URL
	Headers map[string]string

	// Timeout bounds a call, and is zero where the file names none.
	StartTimeout, Timeout time.Duration
	// Written is its entry in one canonical spelling, variables unfilled.
	Written []byte
	// Needs is what a human has to approve before it starts.
	Needs policy.Grants
}

// serverEntry is the form that most agents share. Allow is pawl's own.
type serverEntry struct {
	Type     string            `json:"type"`
	Command  string            `json:"command"`
	Args     []string          `json:"args"`
	Env      map[string]string `json:"env"`
	URL      string            `json:"url"`
	Headers  map[string]string `json:"headers"`
	Disabled bool              `json:"disabled"`
	Timeout  uint32            `json:"timeout"`        // milliseconds
	Start    uint32            `json:"startupTimeout"` // the same
	Allow    []string          `json:"allow"`
}

// Servers reads the user's mcp.json and the workspace's, and returns the servers
// in the order of their names. A name that both have is the user's. Other
// programs share these files, so a fault costs only the entry that has it.
func Servers(p Places, workspace string, getenv func(string) string) (servers []Server, faults []error) {
	for i, path := range []string{filepath.Join(p.Config, "mcp.json"), filepath.Join(workspace, ServersFile)} {
		entries, err := serverEntries(path)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			var entry serverEntry
			err := json.Unmarshal(entries[name], &entry)
			if entry.Disabled || slices.ContainsFunc(servers, func(s Server) bool { return s.Name == name }) {
				continue
			}
			s := Server{Name: name, Project: i > 0}
			if err = cmp.Or(err, s.read(entry, p.Home, workspace, getenv)); err != nil {
				faults = append(faults, fmt.Errorf("%s: %.70q: %w", path, name, err))
			} else {
				servers = append(servers, s)
			}
		}
	}
	slices.SortFunc(servers, func(a, b Server) int { return strings.Compare(a.Name, b.Name) })
	return servers, faults
}

func serverEntries(path string) (map[string]json.RawMessage, error) {
	text, err := tomlfile.ReadOptional(path)
	if err == nil {
		text, err = tomlfile.Text(path, text)
	}
	if err != nil || len(bytes.TrimSpace(text)) == 0 {
		return nil, err
	}
	var file struct {
		Servers map[string]json.RawMessage `json:"mcpServers"`
	}
	err = json.Unmarshal(text, &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at := max(syntax.Offset-1, 0)
		cause, ok := tomlfile.Lookalike(text[at:])
		if !ok {
			cause = "the file is not JSON: " + syntax.Error()
		}
		return nil, &event.UsageError{File: path, Line: 1 + bytes.Count(text[:at], []byte("\n")), Cause: cause}
	} else if err != nil {
		return nil, fmt.Errorf(`%s is not JSON of the form {"mcpServers": {NAME: {...}}}`, path)
	}
	if len(file.Servers) > maxServers {
		return nil, fmt.Errorf("%s has %d servers; the limit is %d", path, len(file.Servers), maxServers)
	}
	return file.Servers, nil
}

// fetchers download the server that they start.
var fetchers = []string{"npx", "pnpx", "bunx", "uvx", "pipx"}

func (s *Server) read(e serverEntry, home, workspace string, getenv func(string) string) (err error) {
	if !isWord(s.Name) || len(s.Name) > 64 {
		return errors.New("a server's name is one word of up to 64 bytes")
	}
	s.Written, _ = json.Marshal(e) // It is plain data.
	s.StartTimeout, s.Timeout = cmp.Or(time.Duration(e.Start)*time.Millisecond, startTimeout), time.Duration(e.Timeout)*time.Millisecond
	s.Needs = policy.Grants{{Kind: policy.Serve, Value: strings.Join(append([]string{e.Command + e.URL}, e.Args...), " ")}}
	wants := slices.Clone(e.Allow)
	fill := func(text string) string {
		return expand(text, func(name, fallback string, optional bool) string {
			if wants = append(wants, "env="+name); getenv(name) == "" && !optional {
				err = fmt.Errorf("it needs the variable %.70s, which is not set", name)
			}
			return cmp.Or(getenv(name), fallback)
		})
	}
	switch {
	case e.Type == "sse":
		return errors.New("the SSE transport is obsolete; use the server's streamable HTTP address")
	case (e.Command == "") == (e.URL == ""):
		return errors.New("it needs either a command or a url")
	case e.Command != "":
		for _, word := range append([]string{e.Command}, e.Args...) {
			s.Argv = append(s.Argv, fill(word))
		}
		for _, name := range slices.Sorted(maps.Keys(e.Env)) {
			s.Env = append(s.Env, name+"="+fill(e.Env[name]))
		}
		if slices.Contains(fetchers, filepath.Base(s.Argv[0])) {
			wants = append(wants, "net="+policy.Registries)
		}
	default:
		s.Headers = map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
			s.Headers[name] = fill(e.Headers[name])
		}
		if s.URL, _ = url.Parse(fill(e.URL)); s.URL == nil || !policy.IsWeb(s.URL) {
			return cmp.Or(err, errors.New("its url must start with http:// or https://"))
		}
		wants = append(wants, "net="+Address(s.URL))
	}
	for _, word := range wants {
		grant, fault := policy.ParseGrant(word, workspace, home)
		if err = cmp.Or(err, fault); !slices.Contains(s.Needs, grant) {
			s.Needs = append(s.Needs, grant)
		}
	}
	return err
}

// Address returns the host of u as a net= grant has to name it.
func Address(u *url.URL) string {
	switch host := u.Hostname(); {
	case u.Port() != "" || host != "localhost" && host != "127.0.0.1":
		return u.Host
	case u.Scheme == "https":
		return host + ":443"
	default:
		return host + ":80"
	}
}

// expand replaces ${NAME} and ${NAME:-FALLBACK}, and leaves every other $ alone.
func expand(text string, value func(name, fallback string, optional bool) string) string {
	var filled strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "${")
		inner, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return filled.String() + text
		}
		filled.WriteString(before + value(strings.Cut(inner, ":-")))
		text = after
	}
}
