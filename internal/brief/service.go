package brief

import (
	"net/url"
	"slices"
	"strings"

	"pawl/internal/tomlfile"
)

const maxServices = 16

// A Service is a process that runs, from the source under test, while a check does.
type Service struct {
	Name      string `json:"name" toml:"name"`
	Start     string `json:"start" toml:"start,multiline" jsonschema:"Bash"`
	Ready     string `json:"ready" toml:"ready,multiline" jsonschema:"http://localhost:PORT/PATH, or Bash that exits 0 once it is up"`
	Teardown  string `json:"teardown,omitempty" toml:"teardown,omitempty,multiline" jsonschema:"Bash, if a signal is not enough"`
	Exclusive string `json:"exclusive,omitempty" toml:"exclusive,omitempty" jsonschema:"Name of a resource that runs must take in turn"`
}

func (s Service) trimmed() Service {
	for _, field := range []*string{&s.Start, &s.Ready, &s.Teardown, &s.Exclusive} {
		*field = strings.TrimSpace(*field)
	}
	return s
}

// ReadyURL returns Ready if that is a URL, and nil if it is a command.
func (s Service) ReadyURL() *url.URL {
	if page, err := url.Parse(s.Ready); err == nil && page.Scheme != "" && page.Host != "" {
		return page
	}
	return nil
}

func isLoopback(page *url.URL) bool {
	return slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, page.Hostname())
}

// ServicesOf returns the services that c uses, in starting order.
func (b Brief) ServicesOf(c Check) []Service {
	return slices.DeleteFunc(slices.Clone(b.Services), func(s Service) bool { return !slices.Contains(c.Services, s.Name) })
}

func (a *audit) services(b Brief) {
	names, taken := each(b.Services, func(s Service) string { return s.Name }), map[string]bool{}
	linked := true
	for i, c := range b.Checks {
		at := tomlfile.Key("checks").Index(i).Field("services")
		switch unknown := slices.IndexFunc(c.Services, func(name string) bool { return !slices.Contains(names, name) }); {
		case len(c.Services) > 0 && c.Needs != "":
			a.Addf(at, "a person cannot reach a service in the cage; say in steps how to start it")
		case unknown >= 0 && len(names) == 0:
			a.Addf(at, "the brief declares no services; add each with a name, start and ready")
		case unknown >= 0:
			linked = false
			a.Addf(at.Index(unknown), "there is no service %.70q; %s", c.Services[unknown], tomlfile.Suggest(c.Services[unknown], names))
		}
	}
	for i, s := range b.Services {
		at := tomlfile.Key("services").Index(i)
		a.id(at.Field("name"), s.Name, taken)
		if a.command(at.Field("start"), s.Start); s.Teardown != "" {
			a.command(at.Field("teardown"), s.Teardown)
		}
		if page := s.ReadyURL(); page == nil {
			a.command(at.Field("ready"), s.Ready)
		} else if page.Scheme != "http" || !isLoopback(page) {
			a.Addf(at.Field("ready"), "a URL must start with http://localhost; for anything else give a command")
		}
		if linked && !slices.ContainsFunc(b.Checks, func(c Check) bool { return slices.Contains(c.Services, s.Name) }) {
			a.Addf(at, "no check uses %.70q; name it in the services of one", s.Name)
		}
	}
}
