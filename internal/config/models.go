package config

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"pawl/internal/policy"
	"pawl/internal/tomlfile"
)

// A Provider is a server that the user names. It needs no key if KeyEnv is empty.
type Provider struct {
	Wire    string `toml:"wire"` // messages, responses or chat
	BaseURL string `toml:"base_url"`
	KeyEnv  string `toml:"key_env"`
}

// A Model is what the user says about one model. A zero field says nothing.
type Model struct {
	Window    int    `toml:"window"`
	MaxOutput int    `toml:"max_output"`
	Effort    string `toml:"effort"`
	Price     *Price `toml:"price"`
	TextOnly  bool   `toml:"text_only"`
}

// A Price is in USD per million tokens. A cache rate of zero is the Input rate.
type Price struct {
	Input      float64 `toml:"input"`
	Output     float64 `toml:"output"`
	CacheRead  float64 `toml:"cache_read"`
	CacheWrite float64 `toml:"cache_write"`
}

func validateModelName(name string) error {
	if provider, id, _ := strings.Cut(name, "/"); !isWord(provider) || !isWord(id) {
		return fmt.Errorf("%.70q is not PROVIDER/ID, such as ollama/qwen3-coder", name)
	}
	return nil
}

func isWord(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
}

// providers repeats neither a bad address nor a bad variable: each may hold a key.
func (l *layer) providers(providers map[string]Provider) {
	for _, name := range slices.Sorted(maps.Keys(providers)) {
		table, p := tomlfile.Key("providers").Field(name), providers[name]
		if !isWord(name) || strings.Contains(name, "/") {
			l.Addf(table, "a provider's name is one word with no slash")
		}
		if key := table.Field("wire"); l.sets(key, p.Wire) {
			l.Check(key, tomlfile.OneOf(p.Wire, "messages", "responses", "chat"))
		} else {
			l.Addf(table, `needs a wire: "messages", "responses" or "chat"`)
		}
		key := table.Field("base_url")
		if u, err := url.Parse(p.BaseURL); err == nil && policy.IsWeb(u) {
			l.sets(key, withoutSecrets(*u))
		} else {
			l.Addf(key, "must be an http:// or https:// URL")
		}
		if key := table.Field("key_env"); p.KeyEnv != "" && l.sets(key, p.KeyEnv) && !policy.IsEnvName(p.KeyEnv) {
			l.Addf(key, "must be the name of the variable that holds the key, not the key itself")
		}
	}
	l.settings.Providers = providers
}

func withoutSecrets(u url.URL) string {
	const hidden = "xxxxx"
	if u.User != nil {
		u.User = url.User(hidden)
	}
	if u.RawQuery != "" {
		u.RawQuery = hidden
	}
	return u.String()
}

func (l *layer) models(models map[string]Model) {
	for _, name := range slices.Sorted(maps.Keys(models)) {
		table, m := tomlfile.Key("models").Field(name), models[name]
		l.Check(table, validateModelName(name))
		l.tokens(table.Field("window"), m.Window)
		l.tokens(table.Field("max_output"), m.MaxOutput)
		if key := table.Field("effort"); l.sets(key, m.Effort) && !isWord(m.Effort) {
			l.Addf(key, `must be one word that the provider knows, such as "high"`)
		}
		l.sets(table.Field("text_only"), strconv.FormatBool(m.TextOnly))
		if m.Price != nil {
			l.price(table.Field("price"), *m.Price)
		}
	}
	l.settings.Models = models
}

func (l *layer) tokens(key tomlfile.Key, n int) {
	if l.sets(key, strconv.Itoa(n)) {
		l.within(key, float64(n), 1)
	}
}

func (l *layer) price(table tomlfile.Key, p Price) {
	// A rate that is left out would count as free, and slip past max_cost.
	if !l.file.Has(table.Field("input")) || !l.file.Has(table.Field("output")) {
		l.Addf(table, "needs both input and output, in USD per million tokens")
	}
	rate := func(name string, usd float64) {
		if key := table.Field(name); l.sets(key, decimal(usd)) {
			l.within(key, usd, 0)
		}
	}
	rate("input", p.Input)
	rate("output", p.Output)
	rate("cache_read", p.CacheRead)
	rate("cache_write", p.CacheWrite)
}
