package brief

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"pawl/internal/policy"
	"pawl/internal/tomlfile"
)

// An Action is what one step does in a browser.
type Action string

// The actions. The last three are assertions.
const (
	Goto   Action = "goto"   // opens the URL in Value, which may be relative to the page
	Click  Action = "click"  // clicks Target
	Fill   Action = "fill"   // types Value into Target, or chooses that option
	Press  Action = "press"  // presses the key Value, in Target if there is one
	See    Action = "see"    // Target, or else the page, is visible and shows Value
	Absent Action = "absent" // the opposite of See
	Assert Action = "assert" // the JavaScript expression in Value is truthy
)

// A Step is one action in a browser.
type Step struct {
	Do     Action `json:"do" toml:"do" jsonschema:"goto, click, fill, press, see, absent or assert"`
	Target string `json:"target,omitempty" toml:"target,omitempty" jsonschema:"CSS selector, or text=LABEL"`
	Value  string `json:"value,omitempty" toml:"value,omitempty" jsonschema:"URL, text, key, or JavaScript for assert"`
}

func (s Step) String() string {
	words := string(s.Do)
	if s.Target != "" {
		words += " " + s.Target
	}
	if s.Value != "" || s.Do == Fill {
		words += fmt.Sprintf(" %q", s.Value)
	}
	return words
}

// Visit returns all the steps of a visual check, from opening its page.
func (c Check) Visit() []Step { return append([]Step{{Do: Goto, Value: c.URL}}, c.Browse...) }

// Keys returns the keys that Press knows by name, with their virtual key codes.
// It also takes any one character.
func Keys() map[string]int {
	return map[string]int{
		"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "Space": 32, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Delete": 46,
	}
}

// ValidateVisit says why a browser cannot open page and take steps, if it cannot.
func ValidateVisit(page string, steps []Step) error {
	var a audit
	if a.visit("url", page, "steps", steps); len(a.Problems) > 0 {
		return errors.New(strings.Join(each(a.Problems, tomlfile.Problem.String), "\n"))
	}
	return nil
}

func (a *audit) visual(at tomlfile.Key, c Check) {
	switch {
	case c.Run != "" || c.Needs != "" || c.Steps != "" || len(c.KnownFailures) > 0:
		a.Addf(at, "a check with url and browse has no run, needs, steps or known_failures; make it two checks")
	case c.Kind != Visual:
		a.Addf(at.Field("kind"), "a check with url and browse is %s", Visual)
	case !slices.ContainsFunc(c.Browse, func(s Step) bool { return s.Do == See || s.Do == Assert }):
		a.Addf(at.Field("browse"), "a blank page would pass; add a %s or %s step", See, Assert)
	}
	a.visit(at.Field("url"), c.URL, at.Field("browse"), c.Browse)
}

func (a *audit) visit(pageAt tomlfile.Key, page string, stepsAt tomlfile.Key, steps []Step) {
	parsed, err := url.Parse(page)
	if err != nil || !policy.IsWeb(parsed) && (parsed.Scheme != "" || parsed.Path == "" || !fs.ValidPath(path.Clean(parsed.Path))) {
		a.Addf(pageAt, "%.70q is no page; give a URL such as http://localhost:3000/, or the relative path of a file in the workspace", page)
	}
	a.AtMost(stepsAt, len(steps), maxItems)
	for i, step := range steps[:min(len(steps), maxItems)] {
		a.step(stepsAt.Index(i), step)
	}
}

func (a *audit) step(at tomlfile.Key, s Step) {
	need := func(met bool, what string) {
		if !met {
			a.Addf(at, "%s takes %s", s.Do, what)
		}
	}
	need(len(s.Target)+len(s.Value) <= MaxCommand, "at most 64 KB")
	switch s.Do {
	case Goto:
		page, err := url.Parse(s.Value)
		need(s.Target == "" && s.Value != "" && err == nil && (page.Scheme == "" || policy.IsWeb(page)), "only a value: an http URL, or one relative to the page")
	case Click:
		need(s.Target != "" && s.Value == "", "only a target, such as text=Save")
	case Fill:
		need(s.Target != "", "a target, and the text as its value")
	case Press:
		need(Keys()[s.Value] != 0 || utf8.RuneCountInString(s.Value) == 1, "as its value one character, or a key such as Enter, Tab, Escape or ArrowDown")
	case See, Absent:
		need(strings.TrimSpace(s.Target+s.Value) != "", "a target, a value or both")
	case Assert:
		need(s.Target == "" && strings.TrimSpace(s.Value) != "", "only a value: a JavaScript expression")
	default:
		a.Check(at.Field("do"), tomlfile.OneOf(s.Do, Goto, Click, Fill, Press, See, Absent, Assert))
	}
}
