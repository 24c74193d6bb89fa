package model

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"pawl/internal/event"
	"pawl/internal/policy"
)

// A Wire is a protocol that providers speak.
type Wire string

// The three wires.
const (
	Messages  Wire = "messages"
	Responses Wire = "responses"
	Chat      Wire = "chat"
)

// A Provider is a server that the user's config names. It needs no key if KeyEnv is empty.
type Provider struct {
	Wire    Wire   `json:"wire"`
	BaseURL string `json:"base_url"`
	KeyEnv  string `json:"key_env,omitempty"`
}

// Facts describe a model. A zero field is not known.
type Facts struct {
	Window    int    `json:"window,omitempty"`
	MaxOutput int    `json:"max_output,omitempty"`
	Effort    string `json:"effort,omitempty"`
	Price     *Price `json:"price,omitempty"`
	TextOnly  bool   `json:"text_only,omitempty"` // it takes no images
}

// over returns f, with known's word on whatever f leaves open.
func (f Facts) over(known Facts) Facts {
	return Facts{
		Window:    cmp.Or(f.Window, known.Window),
		MaxOutput: cmp.Or(f.MaxOutput, known.MaxOutput),
		Effort:    cmp.Or(f.Effort, known.Effort),
		Price:     cmp.Or(f.Price, known.Price),
		TextOnly:  f.TextOnly || known.TextOnly,
	}
}

// A Catalog lays the user's settings over the embedded providers and models.
// It never touches the network.
type Catalog struct {
	Providers map[string]Provider
	Models    map[string]Facts // by PROVIDER/ID
	Getenv    func(string) string
}

// An Endpoint is one model at one server, as Resolve returns it. Conversations
// on copies of an Endpoint share what they learn about it.
type Endpoint struct {
	Name    string `json:"name"` // PROVIDER/ID
	Wire    Wire   `json:"wire"`
	BaseURL string `json:"-"` // may hold a password
	Facts   Facts  `json:"facts"`

	provider, id string
	keyEnv       string
	key          func() string // a function, so that no format verb prints it
	official     bool          // the provider's own service, not a local or a compatible server
	adaptive     bool          // takes Anthropic's adaptive thinking
	seen         *observed
}

// observed is what this process has found out about an endpoint.
type observed struct {
	window   atomic.Int64
	answered atomic.Bool
}

type provider struct {
	Name    string   `json:"name"`
	Wire    Wire     `json:"wire"`
	BaseURL string   `json:"base_url"`
	URLEnv  string   `json:"url_env"`
	KeyEnv  []string `json:"key_env"`
	Default string   `json:"default"`
}

type builtIn struct {
	Providers []provider `json:"providers"` // in order of preference
	Models    map[string]struct {
		Facts
		Adaptive bool `json:"adaptive"`
	} `json:"models"`
}

//go:embed catalog.json
var catalogJSON []byte

var embedded = sync.OnceValue(func() (b builtIn) {
	if err := json.Unmarshal(catalogJSON, &b); err != nil {
		panic(err)
	}
	return b
})

// providers lists the user's providers first, so that they shadow embedded ones.
func (c Catalog) providers() (all []provider) {
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		p := c.Providers[name]
		all = append(all, provider{Name: name, Wire: p.Wire, BaseURL: p.BaseURL, KeyEnv: strings.Fields(p.KeyEnv)})
	}
	return append(all, embedded().Providers...)
}

func (c Catalog) env(name string) string {
	if name == "" {
		return ""
	}
	return strings.TrimSpace(c.Getenv(name))
}

// key returns p's key and the variable that holds it, or should.
func (c Catalog) key(p provider) (value, variable string) {
	for _, name := range slices.Backward(p.KeyEnv) {
		if v := c.env(name); v != "" || value == "" {
			value, variable = v, name
		}
	}
	return value, variable
}

// Resolve finds the endpoint of PROVIDER/ID. A bad name or address is an
// *event.UsageError, and a missing key an *event.BlockedError.
func (c Catalog) Resolve(name string) (Endpoint, error) {
	prefix, id, _ := strings.Cut(name, "/")
	if prefix == "" || id == "" {
		return Endpoint{}, event.Usagef("model %q is not PROVIDER/ID, such as anthropic/claude-opus-5-5", name)
	}
	all := c.providers()
	var names []string
	for _, p := range all {
		if p.Name == prefix {
			return c.endpoint(p, id)
		}
		names = append(names, p.Name)
	}
	return Endpoint{}, event.Usagef("model %q has an unknown provider; use one of %s, or define it in your config", name, strings.Join(names, ", "))
}

func (c Catalog) endpoint(p provider, id string) (Endpoint, error) {
	if wireOf(p.Wire) == nil {
		return Endpoint{}, event.Usagef("provider %s has the wire %q; use messages, responses or chat", p.Name, p.Wire)
	}
	base := cmp.Or(c.env(p.URLEnv), p.BaseURL)
	if p.Name == ollama {
		base = ollamaURL(base)
	}
	base = strings.TrimRight(base, "/")
	if u, err := url.Parse(base); err != nil || !policy.IsWeb(u) || strings.ContainsAny(base, "?#") {
		return Endpoint{}, event.Usagef("%s is not an http:// or https:// URL without a query", cmp.Or(p.URLEnv, "the base URL of provider "+p.Name))
	}
	key, keyEnv := c.key(p)
	usual := p.Name != ollama && base == strings.TrimRight(p.BaseURL, "/")
	switch {
	case key == "" && keyEnv != "" && usual:
		return Endpoint{}, &event.BlockedError{Missing: keyEnv + " is not set", Remedy: "set it to your key for " + p.Name}
	case strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r >= unicode.MaxASCII }):
		return Endpoint{}, &event.BlockedError{Missing: keyEnv + " holds a line break or another character that no key has", Remedy: "set it to the key alone"}
	}
	name := p.Name + "/" + id
	known := embedded().Models[name]
	return Endpoint{
		Name: name, Wire: p.Wire, BaseURL: base,
		Facts:    c.Models[name].over(known.Facts),
		provider: p.Name, id: id, keyEnv: keyEnv, key: func() string { return key },
		official: usual && p.URLEnv != "", adaptive: known.Adaptive, seen: new(observed),
	}, nil
}

// Default names the default model of the first provider whose key is set.
func (c Catalog) Default() (string, error) {
	var wanted []string
	for _, p := range embedded().Providers {
		if p.Default == "" {
			continue
		}
		key, variable := c.key(p)
		if key != "" {
			return p.Name + "/" + p.Default, nil
		}
		wanted = append(wanted, variable)
	}
	return "", event.Usagef("no model is chosen and no key is set.\nSet one of %s, or pass --model PROVIDER/ID, such as ollama/qwen3-coder.\npawl demo and pawl verify need no model.", strings.Join(wanted, ", "))
}

// Keys returns every provider key that is set, for redaction.
func (c Catalog) Keys() (keys []string) {
	for _, p := range c.providers() {
		for _, name := range p.KeyEnv {
			if key := c.env(name); key != "" && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
