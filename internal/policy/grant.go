package policy

import (
	"errors"
	"slices"
	"strings"

	"pawl/internal/event"
)

// A GrantKind is a sort of authority, by its word in --allow.
type GrantKind string

// The kinds of grant, and the Value that each carries.
const (
	Write   GrantKind = "write"   // an absolute, clean path
	Read    GrantKind = "read"    // the same
	Net     GrantKind = "net"     // a lower-case host or address, with or without a port; or Registries
	Env     GrantKind = "env"     // the name of a variable
	Port    GrantKind = "port"    // a port of the host's loopback, in decimal
	Commit  GrantKind = "commit"  // none
	Release GrantKind = "release" // none

	Publish   GrantKind = "publish"   // a filter of topics to send on
	Subscribe GrantKind = "subscribe" // a filter of topics to receive, and to find in history
	Stage     GrantKind = "stage"     // none; only a package can hold it, to add to every agent's context

	// Only an MCP server can hold these.
	Serve GrantKind = "serve" // its command or its URL, as the human approves it
	Tools GrantKind = "tools" // the hash of a list of tools that is not its first
)

// Registries is the Net value for the package registries that the user's
// toolchains are set to.
const Registries = "registries"

// A Grant is one thing that a run may do beyond the defaults. Its JSON form is
// a stored format.
type Grant struct {
	Kind  GrantKind `json:"kind"`
	Value string    `json:"value,omitempty"`
}

// String returns g as --allow takes it, not quoted for a shell.
func (g Grant) String() string {
	if g.Value == "" {
		return string(g.Kind)
	}
	return string(g.Kind) + "=" + g.Value
}

// ParseGrant reads what --allow takes, and returns it in its one canonical
// spelling or an *event.UsageError. Paths are resolved as by [ParsePath].
func ParseGrant(text, cwd, home string) (Grant, error) {
	word, value, hasValue := strings.Cut(text, "=")
	var err error
	switch GrantKind(word) {
	case Write, Read:
		value, err = ParsePath(value, cwd, home)
	case Net:
		value, err = parseHost(value)
	case Port:
		value, err = parsePort(value)
	case Env:
		if !IsEnvName(value) {
			// What stands there may be the secret itself, so it is not repeated.
			return Grant{}, event.Usagef("env= takes only the name of a variable, as in env=DATABASE_URL")
		}
	case Publish, Subscribe:
		_, err = event.ParseFilter(value)
	case Commit, Release:
		if hasValue {
			err = errors.New("it takes no value")
		}
	default:
		err = errors.New("use write=PATH, read=PATH, net=HOST, port=N, env=NAME, publish=FILTER, subscribe=FILTER, commit or release")
	}
	if err != nil {
		return Grant{}, event.Usagef("cannot allow %.200q: %v", text, err)
	}
	return Grant{GrantKind(word), value}, nil
}

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// IsEnvName reports whether a shell would take name as that of a variable.
func IsEnvName(name string) bool {
	return spelledWith(name, letters+digits+"_") && !spelledWith(name[:1], digits)
}

func spelledWith(word, alphabet string) bool { return word != "" && strings.Trim(word, alphabet) == "" }

// Grants are all that a run may do beyond the defaults.
type Grants []Grant

// Values returns the values of the grants of one kind, in order, each once.
func (gs Grants) Values(kind GrantKind) []string {
	var values []string
	seen := map[Grant]bool{}
	for _, g := range gs {
		if g.Kind == kind && !seen[g] {
			values, seen[g] = append(values, g.Value), true
		}
	}
	return values
}

// Has reports whether there is a grant of that kind.
func (gs Grants) Has(kind GrantKind) bool {
	return slices.ContainsFunc(gs, func(g Grant) bool { return g.Kind == kind })
}
