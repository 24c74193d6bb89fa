package runner

import (
	_ "embed"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

//go:embed runners.toml
var factsTOML string

var facts = sync.OnceValue(func() *table {
	var t table
	if err := toml.NewDecoder(strings.NewReader(factsTOML)).DisallowUnknownFields().Decode(&t); err != nil {
		panic("runners.toml: " + err.Error())
	}
	return &t
})

// A table is runners.toml. docs/runners.md says what each key means.
type table struct {
	Files struct {
		layout
		Fixtures, Nested, Product, Driver, Senses pattern
	}
	Settings []struct {
		Files, Parts pattern
		Followed     bool
	}
	Commands  struct{ Lint, Test, Unfit pattern }
	Variables []variable `toml:"variable"`
	Shims     []struct {
		Script   string
		Programs []string
	} `toml:"shim"`
	Runners   []*runner           `toml:"runner"`
	Languages map[string]language `toml:"language"`
}

type layout struct{ Manifest, Config, Tests pattern }

type variable struct{ Name, Value, Separator string }

type runner struct {
	Name, Language, Format, Nest string
	Command, Diagnostic          pattern
	Namesakes                    bool
}

type language struct {
	layout
	Broken pattern
	Canary template
}

type template struct {
	Test, Probe string
	Packages    bool
	StandIns    bool `toml:"stand_ins"`
	// An assertion is a pattern that shows a file to use it, a call of it that
	// must fail, and any further patterns that the file must match.
	Assertions [][]phrase
}

// A phrase is text that may also serve as a pattern for whole files.
type phrase struct {
	text  string
	whole pattern
	// needle is the longest text that every match holds, which is far quicker to miss.
	needle func() string
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *phrase) UnmarshalText(text []byte) error {
	expr := string(text)
	*p = phrase{expr, lazy(expr), sync.OnceValue(func() (needle string) {
		if parsed, err := syntax.Parse(expr, syntax.Perl); err == nil && parsed.Op == syntax.OpConcat {
			for _, part := range parsed.Sub {
				if part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 && len(part.Rune) > len(needle) {
					needle = string(part.Rune)
				}
			}
		}
		return needle
	})}
	return nil
}

func (p phrase) matches(code string) bool {
	for line := range strings.Lines(code) { // Most are settled by one line.
		if strings.Contains(line, p.needle()) {
			return p.whole.matches(line) || p.whole.matches(code)
		}
	}
	return strings.Contains(code, p.needle()) && p.whole.matches(code)
}

// runner returns the runner of that name, or nil.
func (t *table) runner(name string) *runner {
	if i := slices.IndexFunc(t.Runners, func(r *runner) bool { return r.Name == name }); i >= 0 {
		return t.Runners[i]
	}
	return nil
}

// A pattern is a regular expression that is compiled when first used. The zero
// pattern matches nothing.
type pattern func() *regexp.Regexp

func lazy(expr string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *pattern) UnmarshalText(text []byte) error {
	*p = lazy(string(text))
	return nil
}

func (p pattern) matches(s string) bool { return p != nil && p().MatchString(s) }

// groups returns the first match in s and its groups, or nil.
func (p pattern) groups(s string) []string { return p().FindStringSubmatch(s) }
